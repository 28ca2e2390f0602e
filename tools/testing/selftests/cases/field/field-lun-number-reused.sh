# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: no queued write reaches a volume that has taken over the LUN number
# vm: --topology two-switch --lmc 0 --icount
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

lab target "$protocol" 16
separate_ports
file_backstore new 3b3a7d00 8
new=$backstore
file_backstore old 2b3a7d00 8
old=$backstore
export_everywhere 1 "$old"
lab connect "$protocol" no_path_timeout=forever fence_timeout=1 failback_ms=100 >/dev/null
wait_for has_lun 1
disk=$found
udevadm settle

# while_down BLOCK COMMAND...: runs it while every path is down and a write is queued.
while_down() {
	fabric blackhole target
	wait_for no_lane_works
	write_block "$disk" "$1" X 2>/dev/null &
	writer=$!
	wait_for "[[ \$(</sys/block/${disk#/dev/}/inflight) != *' 0' ]]"
	"${@:2}"
	fabric restore target
}

echo "on one port"
while_down 1 export_lun 1 1 "$new"
wait "$writer"
wait_for 'lun_lanes $disk "refused unused" && lun_lanes $disk "optimised used"'
moves_data "$disk" /run/lab/old
assert 'logged "carries nothing for LUN 1: its identity there is 60014053b3a.*, not 60014052b3a"'
export_lun 1 1 "$old"
await_group '! has_note limited'

echo "on both"
while_down 1000 export_everywhere 1 "$new"
wait_for lun_lanes "$disk" '^(lane[0-9]+ refused unused ?)+$'
assert "running $writer" "the write still waits"
echo 1 >"$group/scan_luns"
assert_fails wait "$writer"
wait_for 'has_lun 1 && [[ $(<"/sys/block/${found#/dev/}/device/wwid") == naa.60014053b3a* ]]'
cmp -n 8M /run/lab/new /dev/zero
assert_eq "$(letter_at /run/lab/old 1000)" -

echo "under live lanes, announced only on another LUN"
disk=$found
udevadm settle
await_group '! has_note limited'
configure scan_interval=off no_path_timeout=1
exec {held}<"$disk"
export_everywhere 1 "$old"
has_lun 0
write_block "$found" 0 Z
assert_fails write_block "$disk" 1001 Y 2>/dev/null
assert_eq "$(letter_at /run/lab/old 1001)" -

echo "under idle lanes, and seen only by a lane that joins"
export_everywhere 1 "$new"
wait_for lun_lanes "$disk" '^(lane[0-9]+ optimised used ?){2}$'
udevadm settle
export_everywhere 1 "$old"
configure lanes=3
wait_for lun_lanes "$disk" refused
assert_fails write_block "$disk" 1002 Y 2>/dev/null
assert_eq "$(letter_at /run/lab/old 1002)" -
