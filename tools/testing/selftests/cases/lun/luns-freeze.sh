# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a second disk comes and goes while the first one's requests wait for their LUN
# vm: --topology one-switch --lmc 0 --icount
# protocols: (srp iser)

# Between one disk and two, the block layer freezes the queue of the one that stays.

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

has_requests() {
	local reads writes

	read -r reads writes <"/sys/block/${1#/dev/}/inflight" && ((reads + writes))
}

udevadm control --exit
lab target "$protocol" 16
lab connect "$protocol" scan_interval=1 no_path_timeout=forever >/dev/null
wait_for has_lun 0
disk=$found
file_backstore other 00000001 4

echo "A write waits, and goes on when its LUN returns"
exec 3<"$disk"
withdraw_lun 0
# Until its identity is checked again. LIO calls an absent LUN 0 write-protected.
nap 0.3
write_block "$disk" 5 A &
writer=$!
wait_for has_requests "$disk"
export_everywhere 1 "$backstore"
wait_for has_lun 1
moves_data "$found" /run/lab/other
withdraw_lun 1
wait_for '! exists "$group"/host*/target*/*:1'
export_everywhere 1 "$backstore"
wait_for has_lun 1
assert 'running $writer'
assert_eq "$(letter_at $backing 5)" -
# No lane has seen the LUN's return yet, and this scan must not go by that.
configure scan_interval=off
export_everywhere 0 "$lab_disk"
echo 1 >"$group/scan_luns"
wait $writer
assert_eq "$(letter_at $backing 5)" A
assert 'is failures 0'
wait_for is scanning 0
configure scan_interval=1

echo "SG_IO cannot give its tag back, so scan_luns ends it"
exec 3<"$found"
withdraw_lun 1
nap 0.3
# It repeats a command that gets a unit attention.
sg_dd if="$found" of=/dev/null bs=512 count=1 blk_sgio=1 &
asker=$!
wait_for grep -q sg_io "/proc/$asker/stack"
withdraw_lun 0
wait_for logged 'LUN 0 has gone'
assert 'running $asker'
echo 1 >"$group/scan_luns"
wait_for '! running $asker'
assert_fails wait $asker
wait_for '! exists "$group"/host*/target*/*:[01]'
