# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a scan that finds LUNs checks the others again at its end, and only then
# vm: --topology one-switch --lmc 0 --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/luns.sh
. "$SELFTESTS/luns.sh"

# connect_with LAST: sets count to the commands that LUN 0 gets while LUNs 0 to LAST are found.
connect_with() {
	local before lun

	for ((lun = exported + 1; lun <= $1; lun++)); do
		file_backstore "disk$lun" "$(printf %08x "$lun")" 1
		export_everywhere "$lun" "$backstore"
	done
	exported=$1
	port_count 0
	before=$count
	lab connect "$protocol" scan_interval=off >/dev/null
	wait_for has_lun "$1"
	lab disconnect
	port_count 0
	count=$((count - before))
}

# Its probes would be counted.
udevadm control --stop-exec-queue
lab target "$protocol" 16

echo "a replaced LUN that only a LUN being found reports"
file_backstore disk1 00000001 1
export_everywhere 1 "$backstore"
lab connect "$protocol" scan=manual scan_interval=off no_path_timeout=1 >/dev/null
# sd's own commands would meet the attention.
wait_for 'logged ":0: .sd.. Attached" && logged ":1: .sd.. Attached" && has_lun 1'
disk=$found
exec {held}<"$disk"
wait_for '! grep -q checking "$group"/host*/target*/*/lun_lanes'
file_backstore messenger 4b3a7d00 1
export_everywhere 2 "$backstore"
file_backstore usurper 3b3a7d00 1
export_everywhere 1 "$backstore"
assert '! lun_lanes $disk refused' "nothing has noticed yet"
configure scan=auto
wait_for lun_lanes "$disk" refused
assert_fails write_block "$disk" 0 X 2>/dev/null
cmp -n 1M /run/lab/usurper /dev/zero
exec {held}<&-
lab disconnect

exported=2
connect_with 2
few=$count
connect_with 14
echo "LUN 0 got $few commands beside 2 others, and $count beside 14"
assert '((count < few + 12))' "fewer than one command for each further LUN"
