# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: writes that wait for an unmapped LUN, a hung one or a hold do not stop an idle neighbour
# vm: --topology dual-rail --lmc 0 --icount --module tools/testing/selftests/modules/holder
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

# flood DISK FIO-OPTION...: 800 writes at once, in the background. That is more than all tags.
flood() {
	local stat

	read -ra stat <"/sys/block/${1#/dev/}/stat"
	goal=$((stat[0] + stat[4] + 512))
	"${fio[@]}" --filename="$1" --name=flood --size=800k --bs=1k --rw=write --iodepth=800 \
		--verify=xxhash --verify_state_save=0 "${@:2}" >/dev/null &
	flooder=$!
}

neighbour_is_served() {
	nap 1
	assert 'running $flooder' "the writes wait"
	timed write_block "$healthy" 0 "$1"
	assert "((took < 100))" "the neighbour's write took $took ms"
	assert 'running $flooder'
	assert_eq "$(letter_at /run/lab/healthy 0)" "$1"
}

# hung_lun_leaves_room LETTER FIO-OPTION...
hung_lun_leaves_room() {
	nap 65
	echo 1 >$holder/all
	flood "$disk" "${@:2}"
	wait_for '! holder_has 0 && queued $disk $goal'
	neighbour_is_served "$1"
	held=$(wc -l <$holder/held)
	echo 1 >$holder/release
	wait $flooder
	assert 'is lanes_lost 0'
}

connect() {
	local known

	known=$(dmesg -t | grep -c 'Attached SCSI disk') || true
	lab connect "$protocol" scan=manual no_path_timeout=60 apm=off prove=off fence_timeout=30 \
		>/dev/null
	wait_for at_rest $((known + 1))
	has_lun 1
	healthy=$found
	has_lun 0
	disk=$found
	echo 2 >"/sys/block/${disk#/dev/}/queue/nomerges"
}

udevadm control --stop-exec-queue
use_holder
file_backstore healthy 2b3a7d00 1
export_everywhere 1 "$backstore"
connect
read_tpgs
volume=$(realpath "${tpgs[0]}"/lun/lun_0/disk)

for setting in mq-deadline:512 none:32 none:512; do
	scheduler=${setting%:*} depth=${setting#*:}
	echo "an unmapped LUN, with the scheduler $scheduler and the depth $depth"
	echo "$depth" >"/sys/block/${disk#/dev/}/device/queue_depth"
	echo "$scheduler" >"/sys/block/${disk#/dev/}/queue/scheduler"
	echo 1024 2>/dev/null >"/sys/block/${disk#/dev/}/queue/nr_requests" || true
	# The block layer leaves a share of the tags only to a disk that was used of late.
	nap 65
	withdraw_lun 0
	flood "$disk"
	wait_for 'lun_lanes $disk "^(lane[0-9]+ refused unused ?)+$" && queued $disk $goal'
	neighbour_is_served U
	export_everywhere 0 "$volume"
	wait $flooder
done

# Ten lanes could carry the whole depth, four nearly all of it over SRP, and two half of it.
for setting in 10:A 4:B 2:C; do
	echo "a LUN that hangs, on ${setting%:*} lanes"
	configure lanes="${setting%:*}"
	await_group "all_lanes none ${setting%:*}"
	hung_lun_leaves_room "${setting#*:}"
done

echo "writes behind a hold"
configure fence=range stripe_kb=off
nap 65
echo 1 >$holder/all
head -c 1M /dev/zero | dd of="$disk" bs=1M iflag=fullblock oflag=direct conv=nocreat status=none &
stale=$!
wait_for '! holder_has 0'
fabric blackhole initiator0
fabric blackhole initiator1
wait_for '! is open_holds 0'
fabric restore initiator0
fabric restore initiator1
echo 1 >$holder/release
wait $stale
flood "$disk"
wait_for queued "$disk" $goal
neighbour_is_served H
assert '! is open_holds 0'
wait $flooder
assert 'is open_holds 0 && is failures 0'

echo "a disconnect ends the wait of them all"
withdraw_lun 0
flood "$disk" 2>/dev/null
wait_for queued "$disk" $goal
lab disconnect
assert_fails wait $flooder

if [[ $protocol == iser ]]; then
	echo "a LUN that hangs, at a target that grants few commands"
	acl=${tpgs[0]}/acls/iqn.2003-01.org.linux-iscsi.lab:initiator
	mkdir -p "$acl/lun_1"
	ln -s "${tpgs[0]}/lun/lun_1" "$acl/lun_1/disk"
	echo 16 >"$acl/cmdsn_depth"
	export_everywhere 0 "$volume"
	connect
	hung_lun_leaves_room D --write_lat_log=/run/flood --log_offset=1
	assert "((held < 32))" "two lanes carried $held writes"
	overtaken=$(awk -F, '$3 == 1 && (by = n++ - $5 / 1024) > most { most = by }
		END { print n == 800 ? most + 0 : 800 }' /run/flood_clat.1.log)
	assert "((overtaken < 128))" "$overtaken later writes overtook one that gave its tag back"
fi
