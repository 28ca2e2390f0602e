# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: no I/O reaches a volume that took an idle LUN's number, and a busy LUN is not checked
# vm: --topology two-switch --lmc 0 --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

# remap PORT...: LUN 0 is gone there for a while, and then is the other volume.
remap() {
	local port tpgs

	read_tpgs
	for port; do
		rm "${tpgs[port]}"/acls/*/lun_0/dis[k] "${tpgs[port]}/lun/lun_0/disk"
		rmdir "${tpgs[port]}"/acls/*/lun_0 "${tpgs[port]}/lun/lun_0"
	done
	nap 0.5
	for port; do
		export_lun "$port" 0 "$usurper"
	done
}

restore() {
	export_everywhere 0 "$lab_disk"
	wait_for lun_lanes "$disk" '^(lane[0-9]+ optimised used ?){2}$'
	moves_data "$disk"
}

nothing_passes() {
	assert_fails write_block "$disk" 1 X 2>/dev/null
	assert_fails dd if="$disk" of=/dev/null bs=4k count=1 iflag=direct 2>/dev/null
	cmp -n 1M /run/lab/usurper /dev/zero
}

both_ports() {
	local first

	port_count 0
	first=$count
	port_count 1
	count=$((count + first))
}

# writes COUNT FIO-OPTION...: sets extra to the other commands that the target got meanwhile.
writes() {
	local before

	both_ports
	before=$count
	"${fio[@]}" --filename="$disk" --name=writes --bs=4k --rw=write --number_ios="$1" "${@:2}" \
		--output-format=json --output=/tmp/writes.json
	both_ports
	extra=$((count - before - $1))
	echo "$1 writes: $extra other commands, and $(jq '.jobs[0].write.lat_ns.mean / 1e3 | round' \
		/tmp/writes.json) us each"
}

tracing=/sys/kernel/tracing
# Its probes would notice the change.
udevadm control --stop-exec-queue
lab target "$protocol" 16
separate_ports
file_backstore usurper 3b3a7d00 1
usurper=$backstore
disk=$(lab connect "$protocol" scan=manual scan_interval=off no_path_timeout=1 policy=round-robin)
moves_data "$disk"

echo "a busy writer, and a sparse one"
writes 50 --thinktime=20ms
assert "((extra <= 2))" "one check for each port, at the start"
echo 'p:check spc_emulate_evpd_83' >$tracing/kprobe_events
echo 1 >$tracing/events/kprobes/check/enable
writes 10 --thinktime=200ms
echo 0 >$tracing/events/kprobes/check/enable
read -r _ checks _ <$tracing/kprobe_profile
assert_eq "$checks" 10 "one check for each write"
# SRP's probes are commands too.
[[ $protocol == srp ]] || assert "((extra == 10))" "nothing else is sent"

echo "an idle LUN"
remap 0 1
nothing_passes
restore

echo "one that is polled by commands which succeed without it"
sg_requests --num=1000000 "$disk" &>/dev/null &
poller=$!
sg_luns "$disk" >/dev/null
remap 0 1
nothing_passes
kill $poller 2>/dev/null || true
restore

echo "one that is busy through one port, and replaced on the other"
configure policy=failover
load_start "$disk" "${verified[@]}" --name=busy --size=64k --bs=16k --rw=write --rate_iops=400
port_count 0
before=$count
nap 0.2
port_count 0
remap $((count - before > 20))
configure policy=round-robin
wait_for lun_lanes "$disk" refused
await_traffic
load_stop
cmp -n 1M /run/lab/usurper /dev/zero
assert 'conflicts_are "0 differs -"'
