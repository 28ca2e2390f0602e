# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: two LUNs that say "LUNs have changed" to every command neither stop the others nor hide a change
# vm: --topology one-switch --icount --module tools/testing/selftests/modules/scripted
# kernels: 6.12
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

script=/sys/module/scripted/parameters

# nagged TIMES: LUNs 1 and 2 have each said it that often.
nagged() {
	local said

	IFS=, read -ra said <$script/unit_attentions
	((said[1] >= $1 && said[2] >= $1))
}

# Its probes would meet the unit attentions.
udevadm control --stop-exec-queue
lab target iser 16
start_scripted_target luns=3
echo "${endpoint%:*}:3261,ports=ini0,lanes=2,apm=off,scan=manual,scan_interval=off" >"$add_target"
await_spread 2 1 1
wait_for at_rest 2

echo $((1 << 1 | 1 << 2)) >$script/interlocked
has_lun 1
assert_fails sg_raw --timeout=1 "$found" 0 0 0 0 0 0 2>/dev/null
# Eight times to each lane.
wait_for nagged 16

# A scan waits for the lanes to end their checks.
echo 4 >$script/luns
echo 1 >"$group/scan_luns"
wait_for 'has_lun 3 || nagged 1000'
assert 'has_lun 3' "the checks end"
has_lun 0
head -c 64K /dev/urandom >/tmp/written
dd if=/tmp/written of="$found" bs=64K oflag=direct conv=nocreat status=none
dd if="$found" bs=64K count=1 iflag=direct status=none | cmp - /tmp/written

echo "the interlock ends unseen, and then LUN 1 alone tells that LUN 0 has been replaced"
disk=$found
echo 0 >$script/interlocked
echo $((1 << 0)) >$script/replaced
echo $((1 << 1)) >$script/telling
assert '! lun_lanes $disk refused' "nothing has noticed yet"
has_lun 1
unit_attentions "$found" >/dev/null
assert_eq "$(<$script/telling)" 0 "LUNs that have yet to tell"
wait_for lun_lanes "$disk" refused
echo 0 >$script/replaced
