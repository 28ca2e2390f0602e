# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: names, LUNs, SG_IO, residuals, sense, flush, discard, resets, scatter lists and deep queues
# vm: --cpus 2
# protocols: iser srp

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 32
truncate -s 8M /run/lab/second
make_backstore second 2b3a7d00 fileio fd_dev_name=/run/lab/second,fd_dev_size=$((8 << 20))
export_lun 0 5 "$backstore"
lab connect "$protocol" >/dev/null
await_group 'exists "$group"/host*/target*/*:5/block/*'
udevadm settle
disk=$(realpath /dev/disk/by-id/wwn-0x60014051b3a7d00*)
second=$(realpath /dev/disk/by-id/scsi-360014052b3a7d00*)
assert_eq "$(status '.disks | join(" ")')" "$disk $second"
moves_data "$second" /run/lab/second
moves_data "$disk"

# A standard INQUIRY is shorter than this buffer.
reply=$(sg_raw -r 512 "$disk" 12 00 00 02 00 00 2>&1)
assert_match "$reply" 'Received ([0-9]+) bytes.*LIO-ORG'
assert "((BASH_REMATCH[1] >= 36 && BASH_REMATCH[1] < 512))" "the residual"
assert_match "$(sg_raw -r 512 "$disk" 28 00 7f ff ff ff 00 00 01 00 2>&1 || true)" \
	'Illegal Request.*Logical block address out of range'
assert_match "$(sg_raw "$disk" c7 00 00 00 00 00 2>&1 || true)" 'Invalid command operation code'
# SG_IO is not split, whatever stripe_kb says.
sg_dd if="$disk" of=/tmp/out blk_sgio=1 bs=512 bpt=2048 count=2048 2>/dev/null
cmp -n 1M /tmp/out /tmp/data

stat=/sys/block/${disk#/dev/}/stat
read -ra before <"$stat"
dd if=/tmp/data of="$disk" bs=4k count=1 conv=fsync,nocreat status=none
read -ra after <"$stat"
assert "((after[15] > before[15]))" "a flush"
blkdiscard -f -o 1M -l 1M "$disk" 2>/dev/null
cmp -n 1M -i 1M:0 "$backing" /dev/zero
cmp -n 1M -i 2M "$backing" /tmp/data

resets=$lio/core/fileio_0/lab/statistics/scsi_tgt_dev/resets
sg_reset --device --no-esc "$disk"
assert_eq "$(<"$resets")" 1 "LUN resets at the target"

# Odd sizes and addresses; then more commands than one lane has slots or credits.
echo 1 >"$group/lanes"
await_group 'all_lanes armed 1'
"${fio[@]}" --filename="$disk" --verify=crc32c --verify_fatal=1 --verify_state_save=0 \
	--name=odd --rw=randwrite --bsrange=512-1500k --iomem_align=512 --iodepth=8 --size=12m \
	--name=deep --rw=randwrite --bs=4k --iodepth=256 --offset=16m --size=4m >/dev/null

mkfs.ext4 -qF "$disk"
mount -m "$disk" /mnt/disk
cp /tmp/data /mnt/disk
umount /mnt/disk
e2fsck -fn "$disk" &>/dev/null
debugfs -R 'cat data' "$backing" 2>/dev/null | cmp - /tmp/data
counters_are "$any" 0 0 0

# The midlayer passes on SG_SCSI_RESET even for a disk that it has removed.
perl -MFcntl -e 'sysopen DISK, $ARGV[0], O_RDWR | O_NONBLOCK or die $!;
	open DELETE, ">", $ARGV[1] and syswrite DELETE, 1 or die $!;
	ioctl DISK, 0x2284, $how = pack "i", 0x101 and die "it was reset";
	$!{EIO} or die $!' "$disk" "/sys/block/${disk#/dev/}/device/delete"
assert_eq "$(<"$resets")" 1 "LUN resets at the target"
