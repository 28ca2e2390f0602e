# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a scan checks a LUN again once, however many LUNs it finds after that one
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
exported=0
connect_with 2
few=$count
connect_with 14
echo "LUN 0 got $few commands beside 2 others, and $count beside 14"
assert '((count < few + 12))' "fewer than one command for each further LUN"
