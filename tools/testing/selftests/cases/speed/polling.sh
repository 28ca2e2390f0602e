# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: polled I/O takes no interrupts, rides out a dead spine, and ends when nobody polls
# vm: --icount --module tools/testing/selftests/modules/holder
# kernels: 6.12 6.1 newest
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"
# shellcheck source=tools/testing/selftests/lib/speed.sh
. "$SELFTESTS/lib/speed.sh"

polled=(--name=polled --ioengine=io_uring --hipri --rw=randwrite --bs=4k --size=1m --iodepth=4)

udevadm control --stop-exec-queue
use_holder
disk=$(lab connect "$protocol")
await_group three_spines
assert_eq "$(<"/sys/block/${disk#/dev/}/queue/io_poll")" 1
until_copied "${fio[@]}" --filename="$disk" "${polled[@]}" --verify=xxhash --verify_state_save=0 \
	--iodepth=1 --output-format=json --output=/tmp/load.json
in_100 interrupts '<= 10'
mean=$(jq '.jobs[0].read.lat_ns.mean / 1000 | round' /tmp/load.json)
assert "((mean < 200))" "the application reaps them, and not the timer of 1 ms: $mean us"

echo "a spine dies, under polled I/O and other"
load_start "$disk" "${verified[@]}" "${polled[@]}" \
	--name=other --rw=randwrite --bs=16k --offset=4m --size=512k --iodepth=2
await_traffic spine1
strike blackhole spine1
await_group 'armed_without spine1'
load_stop
counters_are "$some" 0 0 0

echo "the application stops polling"
load_start "$disk" "${verified[@]}" "${polled[@]}"
echo 1 >$holder/all
wait_for holder_has 4
kill -STOP "$load_pid"
echo 0 >$holder/all
echo 1 >$holder/release
nap 0.004
in_flight
assert_eq "$flying" 0 "requests that are left, before any probe is due"
nap 3
kill -CONT "$load_pid"
await_traffic
load_stop
counters_are "$some" 0 0 0
