# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: an adapter that maps less than the disk sends is refused with its reason, and the limit stays
# vm: --topology dual-rail --lmc 0 --icount --module tools/testing/selftests/modules/narrow
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

large_load_start() {
	fabric rate sw0 100
	fabric rate sw1 100
	load_start "$disk" "${verified[@]}" --name=large --size=4m --bs=1m --rw=write --iodepth=2
}

lab target "$protocol" 16
modprobe narrow adapter=ini1

echo "the smaller adapter comes second"
disk=$(lab connect "$protocol" "${slow_links[@]}" ports=ini0 stripe_kb=off)
limit=/sys/block/${disk#/dev/}/queue/max_sectors_kb
echo 768 >"$limit"
configure ports=ini0+ini1
wait_for has_note 'the adapter maps 128 KiB at once; the disk needs 1024'
large_load_start
strike blackhole initiator0
wait_for no_lane_works
fabric restore initiator0
await_traffic
load_stop
assert 'is failures 0 && ! is replays 0'
assert_eq "$(<"$limit")" 768 "after a reconnect"
read_lanes
distinct '^port (.*):' "${lanes[@]/%//primary}"
assert_eq "${found[*]}" ini0
lab disconnect

echo "it is there from the start, and takes over"
disk=$(lab connect "$protocol" "${slow_links[@]}" stripe_kb=off)
group=$(echo /sys/class/ib_mpath/group*)
assert_eq "$(<"/sys/block/${disk#/dev/}/queue/max_hw_sectors_kb")" 128
await_spread 2 2 2
large_load_start
strike blackhole initiator0
wait_for '! is replays 0'
await_traffic sw1
load_stop
assert 'is failures 0'
