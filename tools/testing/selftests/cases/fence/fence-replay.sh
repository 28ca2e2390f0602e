# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: under fence=range a replay that the midlayer repeats passes its own hold, and no other write does
# vm: --topology one-switch --icount --module tools/testing/selftests/modules/scripted
# kernels: 6.12
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

script=/sys/module/scripted/parameters

udevadm control --stop-exec-queue
lab target iser 16
start_scripted_target luns=1
echo "${endpoint%:*}:3261,ports=ini0,lanes=2,apm=off,fence=range" >"$add_target"
await_spread 2 1 1
wait_for at_rest 0
has_lun 0
disk=$found
echo 2 >"/sys/block/${disk#/dev/}/queue/nomerges"

# The write's lane dies, and its replay is answered with a unit attention.
echo 1 >$script/telling
echo drop >$script/fault
write_block "$disk" 0 A
assert 'is replays 1 && is open_holds 1' "the write has ended before its hold"
assert_eq "$(<$script/telling)" 0 "unit attentions yet to be given"
assert_eq "$(letter_at "$disk" 0 iflag=direct)" A

echo "whichever tag the next write has, it waits"
"${fio[@]}" --filename="$disk" --name=later --size=4k --io_size=800k --bs=4k --rw=write \
	--iodepth=200 --buffer_pattern='"B"' >/dev/null &
nap 2
assert_eq "$(letter_at "$disk" 0 iflag=direct)" A
assert "is open_holds 1 && running $!"
wait $!
assert 'is open_holds 0'
assert_eq "$(letter_at "$disk" 0 iflag=direct)" B
