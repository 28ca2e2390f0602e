# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: small writes reach a backstore that takes only whole pages
# vm: --topology one-switch --lmc 0 --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

use_imm_data=/sys/module/ib_mpath_srp/parameters/use_imm_data

modprobe -a loop dm_crypt
truncate -s 8M /tmp/plain
dmsetup create locked --table \
	"0 16384 crypt cipher_null-ecb - 0 $(losetup --find --show /tmp/plain) 0 1 sector_size:4096"
lab target "$protocol" /dev/dm-0

write_pages() {
	disk=$(lab connect "$protocol")
	head -c 256K /dev/urandom >/tmp/data
	dd if=/tmp/data of="$disk" bs=4k oflag=direct conv=fsync status=none
	cmp -n 256K /tmp/data /tmp/plain
	lab disconnect
}

if [[ $protocol == srp ]]; then
	echo N >$use_imm_data
	write_pages
	assert '! logged "failed a write that came with its data"' "with use_imm_data=N it got none"
	echo Y >$use_imm_data
fi
write_pages
assert 'logged "failed a write that came with its data"' "the target refused one"
