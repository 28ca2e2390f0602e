# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# description: lab's disk resizes and discards, and every port pair is a path
# vm: --topology two-switch --no-product --icount
# kernels: 6.1

assert_fails lab connect srp --stock
assert_fails lab target srp 0
assert_fails lab sm start
lab sm stop
lab sm start --lmc 1
assert_eq "$(</sys/class/infiniband/ini0/ports/1/lid_mask_count)" 1 LMC

for protocol in srp iser; do
	lab target $protocol 32
	disk=$(lab connect $protocol --stock-dm)
	paths=(/sys/block/"${disk#/dev/}"/slaves/*)
	assert_eq ${#paths[@]} 4 "$protocol paths"

	dd if=/dev/urandom of="$disk" bs=64k count=1 oflag=direct status=none
	assert_fails cmp -sn 65536 /run/lab/disk /dev/zero
	blkdiscard -f "$disk"
	cmp -n 65536 /run/lab/disk /dev/zero

	lab target $protocol 48
	echo 1 >"${paths[0]}/device/rescan"
	assert_eq "$(<"${paths[0]}/size")" $((48 * 2048)) sectors
	assert_eq "$(<"${paths[0]}/queue/write_cache")" "write back"
	lab disconnect
	assert '[[ ! -e /sys/block/sda ]]'
done
