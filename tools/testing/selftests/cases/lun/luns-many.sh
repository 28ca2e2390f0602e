# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a hundred LUNs appear under load, each with its own data, and go again
# vm: --topology two-switch --lmc 0 --icount
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

luns_are() {
	local disks=("$group"/host*/target*/*/block/*)

	((${#disks[@]} == $1))
}

lab target "$protocol" 16
disk=$(lab connect "$protocol" "${slow_links[@]}")
udevadm settle
udevadm control --stop-exec-queue
fabric rate sw0 25
fabric rate sw1 25
light_load_start "$disk"

export_many 100
wait_for luns_are 101
for n in {1..100}; do
	wait_for has_lun "$n"
	read -rn 8 name <"$found"
	assert_eq "$name" "disk $n"
done

read_tpgs
for tpg in "${tpgs[@]}"; do
	rm "$tpg"/acls/*/lun_[1-9]*/disk "$tpg"/lun/lun_[1-9]*/disk
done
wait_for luns_are 1
await_traffic
load_stop
counters_are "$any" 0 0 0
