# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: on RoCE, where ib_srpt can crash on it, SRP sends immediate data only if it is told to
# vm: --roce --icount
# kernels: 6.12
# protocols: srp

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

use_imm_data=/sys/module/ib_mpath_srp/parameters/use_imm_data

# The crash is a rare race. But this disk takes only whole pages, and so shows immediate data.
modprobe -a loop dm_crypt
truncate -s 8M /tmp/plain
dmsetup create locked --table \
	"0 16384 crypt cipher_null-ecb - 0 $(losetup --find --show /tmp/plain) 0 1 sector_size:4096"
lab target srp /dev/dm-0

write_pages() {
	disk=$(lab connect srp)
	head -c 256K /dev/urandom >/tmp/data
	dd if=/tmp/data of="$disk" bs=4k oflag=direct conv=fsync status=none
	cmp -n 256K /tmp/data /tmp/plain
	lab disconnect
}

write_pages
assert '! logged "failed a write that came with its data"' "by default it got none"

assert_fails eval "echo perhaps >$use_imm_data" 2>/dev/null
assert_eq "$(<$use_imm_data)" auto
echo Y >$use_imm_data
write_pages
assert 'logged "failed a write that came with its data"' "with use_imm_data=Y it got some"
echo auto >$use_imm_data
assert_eq "$(<$use_imm_data)" auto
