# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a holder meets no conflict as paths come and go, and once preempted writes by none
# vm: --topology two-switch --lmc 0 --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

cannot_write() {
	local block

	for block in 1 2 3 4; do
		assert_fails write_block "$disk" $block P 2>/dev/null
	done
	cmp -n 32k "$backing" /dev/zero
}

lab target "$protocol" 16
separate_ports
add_neighbour
fabric cut sw1
disk=$(lab connect "$protocol" "${slow_links[@]}" apm=off)
persist "$disk" --register --param-sark=a1
persist "$disk" --reserve --param-rk=a1 --prout-type=5
persist "$neighbour" --register --param-sark=b2

echo "the second path comes up under load"
fabric rate sw0 25
fabric rate sw1 25
light_load_start "$disk"
fabric restore sw1
await_spread 2 2 2
await_traffic

echo "the first dies, and the reservation follows"
strike blackhole sw0
wait_for logged 'registration has moved'
await_traffic sw1
assert 'keys_are a1 b2'
fabric restore sw0
await_spread 2 2 2
load_stop
assert '! logged "reservation conflict" && is failures 0'

echo "preempted while its path is down"
fabric blackhole target
wait_for no_lane_works
persist "$neighbour" --preempt --param-rk=b2 --param-sark=a1 --prout-type=5
fabric restore target
fabric blackhole sw1
wait_for logged 'key 0xa1 is no longer registered'
cannot_write
fabric restore sw1
await_spread 2 2 2
cannot_write
assert 'keys_are b2'
assert_match "$(<"$lab_disk/pr/res_pr_generation")" '0x0*5$' "registrations and preemptions"
