# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a target that is not LIO is armed only by force, and gets no message that is meant for LIO
# vm: --icount --module tools/testing/selftests/modules/scripted
# kernels: 6.12
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/scripted.sh
. "$SELFTESTS/lib/scripted.sh"

connect() {
	echo "${endpoint%:*}:3261,ports=ini0,policy=round-robin,stripe_kb=32,fence_timeout=1$1" \
		>"$add_target"
	await_disk
}

round_trip() {
	head -c 256K /dev/urandom >/tmp/written
	dd if=/tmp/written of="$disk" bs=256K oflag=direct conv=nocreat status=none
	dd if="$disk" bs=256K count=1 iflag=direct status=none | cmp - /tmp/written
}

# The target swallows one read, which times out and is tried again.
time_out() {
	echo 1 >"/sys/block/${disk##*/}/device/timeout"
	echo silence >$script/fault
	dd if="$disk" bs=4K count=1 iflag=direct status=none | cmp -n 4K - /tmp/written
}

lab target iser 1
stop_sweeps
start_scripted_target luns=1

echo "It has LIO's alias, and a login must be given up"
echo LIO Target >$script/alias
echo bad-login >$script/fault
connect ,failback_ms=100
assert 'counts faults "== 1" && logged "InitialR2T cannot be"'
assert_no_violation
await_group 'all_lanes none 3'
noted unarmed 'not known to bear a migration'
assert_match "$(ibmpath status)" 'apm=force'
assert 'is fence_proof none && ! has_note no-alternate'

echo "A spine dies under writes"
while [[ ! -e /tmp/stop ]]; do round_trip; done &
writer=$!
wait_for '[[ -e /tmp/written ]]'
strike blackhole spine1
wait_for '! is replays 0'
: >/tmp/stop
wait $writer
fabric restore spine1
await_group 'all_lanes none 3'
wait_for counts sessions '== 3'
counters_are 0 1 "$some" 0

echo "It might be LIO, so it gets no abort"
time_out
assert 'logged "aborts are unsafe" && counts aborts "== 0"'
lab disconnect

echo "It is SCST"
echo >$script/alias
echo Y >$script/scst
connect ''
noted unarmed 'SCST, whose iSER crashes'
assert_match "$(ibmpath status)" 'Do not set apm=force'
time_out
assert 'counts aborts "== 1" && is lanes_lost 0'
for counter in loaded migrations questions; do
	assert_eq "$(<$script/$counter)" 0 $counter
done

echo "The admin knows better"
configure apm=force
await_group 'three_spines && ! has_note unarmed'
ibmpath exercise >/dev/null
assert 'counts migrations "== 3"'
round_trip
configure apm=on
await_group 'all_lanes none 3 && has_note unarmed'

lab disconnect
assert_no_violation
rmmod scripted
