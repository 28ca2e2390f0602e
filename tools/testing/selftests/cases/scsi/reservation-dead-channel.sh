# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: I/O waits or the registration moves while a target keeps it for a dead channel, as SCST does
# vm: --icount --initiator initiator --initiator host0 --target target --module tools/testing/selftests/modules/scripted_srp
# kernels: 6.12
# protocols: (srp)

# shellcheck source=tools/testing/selftests/lib/reservations.sh
. "$SELFTESTS/lib/reservations.sh"

block=100

# The pinned lane dies with a write in the target's disk, which keeps its channel there.
kill_pinned_lane() {
	pinned_spine
	note_counters
	tell hold=1
	block=$((block + 8))
	write_block "$disk" $block A &
	writer=$!
	wait_for counts held '== 1'
	fabric blackhole "$spine"
	wait_for rose lanes_lost
}

end_channel() {
	tell release=1
	fabric restore "$spine"
	wait "$writer"
	assert_eq "$(letter_at "$disk" $block iflag=direct)" A
}

stop_sweeps
start_scripted_srp scst=1
connect_with_neighbour ports=ini0,apm=off,failback_ms=100,fence=range
await_spread 3 1 1
persist "$disk" --register --param-sark=a1
persist "$disk" --reserve --param-rk=a1 --prout-type=1

echo "With one pair of ports, I/O waits for the target to pass the registration on"
kill_pinned_lane
all_writes_pass &
wait_for logged 'keeps its registration for a dead channel'
assert "running $!"
end_channel
wait $!
listed a1

echo "With two, the reservation moves at once"
configure ports=ini0+ini1 lanes=6
await_spread 6 2 1
kill_pinned_lane
all_writes_pass
assert 'logged "registration has moved" && counts held "== 1"'
end_channel
listed a1
assert_fails write_block "$neighbour" 0 N 2>/dev/null
assert_eq "$(unit_attentions "$disk")" 0

echo "A host that is preempted meanwhile stays out"
await_spread 6 2 1
persist "$neighbour" --register --param-sark=b2
persist "$neighbour" --preempt --param-rk=b2 --param-sark=a1 --prout-type=1
replace_lanes
assert_match "$(sg_turs -v "$disk" 2>&1 || true)" 'Registrations preempted'
assert_fails write_block "$disk" 0 P 2>/dev/null
listed b2
assert 'is failures 0'
assert_no_violation
