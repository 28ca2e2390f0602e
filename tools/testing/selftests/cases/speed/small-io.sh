# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a small request is one work request, a batch rings one doorbell, and a disk takes 512
# vm: --icount --adapter connectx-4 --module tools/testing/selftests/modules/holder
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"
# shellcheck source=tools/testing/selftests/lib/speed.sh
. "$SELFTESTS/lib/speed.sh"

# verify FIO-OPTION...
verify() {
	"${fio[@]}" --filename="$disk" --name=small --rw=randwrite --bs=4k --size=2m --iodepth=32 \
		--verify=xxhash --verify_state_save=0 --output=/dev/null "$@"
}

connect() {
	lab disconnect
	disk=$(lab connect "$protocol" "$@")
	await_group 'all_lanes armed'
	echo none >"/sys/block/${disk#/dev/}/queue/scheduler"
	echo 2 >"/sys/block/${disk#/dev/}/queue/nomerges"
}

batches=(--iodepth_batch_submit=16 --iodepth_batch_complete_min=16)
udevadm control --stop-exec-queue
use_holder
connect
assert_eq "$(<"/sys/block/${disk#/dev/}/device/queue_depth")" 512
until_copied verify
in_100 send_wrs '<= 102'
until_copied verify "${batches[@]}" --verify=0 --rw=randrw
in_100 send_doorbells '<= 25'
verify "${batches[@]}" --bsrange=512-16k --iomem_align=512
verify --bsrange=512-4k --iomem_align=3584 --iodepth=1 --size=256k

echo "no registration holds up the probe after a migration"
for spine in spine{0,1,2}; do
	await_group three_spines
	until_copied verify "${batches[@]}"
	load_start "$disk" "${verified[@]}" --name=small --rw=randwrite --bs=4k --size=256k --iodepth=32
	strike blackhole "$spine"
	await_group "armed_without $spine"
	load_stop
	longest=$(load_longest)
	assert "((${longest%.*} < 50))" "the longest request took $longest ms"
	fabric restore "$spine"
done
counters_are "$some" 0 0 0

echo "copy=off"
connect copy=off lanes=9
count_work verify --rw=read --verify=0
in_100 registrations '>= 100'

echo "nine lanes have more than 512 writes at the target together"
echo 1 >$holder/all
verify --iodepth=560 --size=4m &
wait_for holder_has 560
echo 0 >$holder/all
echo 1 >$holder/release
wait $!
counters_are 0 0 0 0
