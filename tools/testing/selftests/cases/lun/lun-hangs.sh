# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: a LUN that never answers for its identity costs no lane, and holds up no other LUN
# vm: --topology one-switch --icount --module tools/testing/selftests/modules/scripted
# kernels: 6.12
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

script=/sys/module/scripted/parameters

udevadm control --stop-exec-queue
lab target iser 16
start_scripted_target luns=3
echo "${endpoint%:*}:3261,ports=ini0,lanes=2,apm=off,scan=manual,scan_interval=1" >"$add_target"
await_spread 2 1 1
wait_for at_rest 2
has_lun 1
hanging=$found
has_lun 2
disk=$found

is_served() {
	timed write_block "$disk" 0 "$1"
	assert "((took < 100))" "a write took $took ms"
	assert_eq "$(letter_at "$disk" 0 iflag=direct)" "$1"
}

echo $((1 << 1)) >$script/silent
wait_for '(($(<$script/unanswered) == 2))'
write_block "$hanging" 1 W 2>/dev/null &
writer=$!
wait_for '(($(<$script/unanswered) == 3))'
is_served A

echo "a unit attention is still collected from every lane"
echo $((1 << 2)) >$script/telling
is_served B
assert_eq "$(<$script/telling)" 0

echo "a new lane comes up, and the old ones can go"
configure lanes=3
await_spread 3 1 1
configure lanes=1
await_spread 1 1 1
is_served C

echo "a lane that has lost the command is replaced in time for the write"
assert 'running $writer'
echo 0 >$script/silent
wait $writer
assert_eq "$(letter_at "$hanging" 1 iflag=direct)" W
counters_are 0 0 0 0

echo "a scan passes over a new one, ends, and finds it later"
echo $((1 << 3)) >$script/silent
echo 5 >$script/luns
configure scan=auto scan_luns=1
wait_for 'has_lun 4 && is scanning 0'
assert '! has_lun 3'
echo 0 >$script/silent
configure lanes=2
wait_for has_lun 3
