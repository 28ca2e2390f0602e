# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: the target's RDMA packets arrive after their command was replayed, and touch no buffer
# vm: --topology dual-rail --lmc 0 --icount
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# transfer read|write: one command, whose buffer is the pages of /tmp/buffer. A read just
# before the target's packets are detained spares it the check that an idle LUN gets.
transfer() {
	"${fio[@]}" --filename="$disk" --name=one --rw="$1" --bs=1M --size=1M \
		--iomem=mmapshared:/tmp/buffer --buffer_pattern='"A"' --output=/dev/null \
		--exec_prerun="sh /tmp/detain"
}

fill() {
	head -c "$2" /dev/zero | tr '\0' "$1"
}

# Sets node to the target adapter that the only lane leads to.
find_node() {
	local lanes found

	await_group 'all_lanes none 1'
	distinct '^endpoint (.*)' "${lanes[0]}/primary"
	node=tgt0
	[[ ${found[0]} != *@(:0061|10.0.1.2*) ]] || node=tgt1
}

# late DIRECTION: starts a transfer, and returns once the target's answer is detained.
late() {
	local count

	find_node
	fabric_count drops
	echo "dd if=$disk of=/dev/null count=1 iflag=direct; fabric detain $node; rm \$0" >/tmp/detain
	transfer "$1" &
	wait_for '[[ ! -e /tmp/detain ]]'
	wait_for "[[ \$(</sys/block/${disk#/dev/}/inflight) == *1* ]]"
	wait_for "fabric_count drops; ((count > $count))"
}

# Sets moved to the bytes that the release sets going, and fetches to the packets that answer
# RDMA READs. Bytes cannot tell a fetch, as other lanes' LUN checks were detained too.
release() {
	local count

	echo >$tracing/trace
	fabric_count counters
	moved=$count
	fabric release "$node"
	dd if="$disk" of=/dev/null count=1 iflag=direct status=none
	fabric_count counters
	moved=$((count - moved))
	fetches=$(awk '/sent=1/ { n++ } END { print n + 0 }' $tracing/trace)
}

connect() {
	disk=$(lab connect "$protocol" apm=off lanes=1 stripe_kb=off fence_timeout=1 "$@")
}

lab target "$protocol" 16
# Its reads of the disk would count as late data.
udevadm control --stop-exec-queue
connect stall_ms=10000 replay_ms=60000
truncate -s 2M /tmp/buffer
tracing=/sys/kernel/tracing
echo 'r:fetch softib_send_read_data sent=$retval:u8' >$tracing/kprobe_events
echo 'sent == 1' >$tracing/events/kprobes/fetch/filter
echo 1 >$tracing/events/kprobes/fetch/enable

echo "on a lane that lives, detained packets do their work"
late write
release
wait $!
assert "((fetches))" "the request fetched the data"
fill A 1M | cmp -n 1M - $backing
assert 'is replays 0'

for direction in read write; do
	echo "a late $direction"
	lab disconnect
	connect stall_ms=2000 replay_ms=1000
	note_counters
	late $direction
	wait $!
	assert 'rose replays'
	fill A 1M | cmp -n 1M - /tmp/buffer
	fill M 1M | dd of=/tmp/buffer conv=notrunc status=none
	release
	if [[ $direction == read ]]; then
		assert "((moved >= 512 << 10))" "the late data travelled"
	else
		assert_eq "$fetches" 0 "fetches by the late request"
	fi
	fill M 1M | cmp -n 1M - /tmp/buffer
	fill A 1M | cmp -n 1M - $backing
done
echo 0 >$tracing/events/kprobes/fetch/enable
