# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# description: IPoIB pings cross the fabric, and ib_iser moves verified data
# vm: --no-product

spine_bytes() {
	fabric counters | jq '.spine0 + .spine1 + .spine2'
}

lab target iser 16
# IPoIB holds only three packets while it asks for a path, so a small one goes first.
busybox ping -q -c 1 -W 60 10.0.0.2
before=$(spine_bytes)
busybox ping -q -c 1 -W 60 -s 20000 10.0.0.2
assert "(($(spine_bytes) - $before >= 2 * 20000))" "the ping crossed a spine both ways"

disk=$(lab connect iser --stock)
fio --name=verify --filename="$disk" --allow_file_create=0 --direct=1 --ioengine=libaio \
	--iodepth=16 --rw=randwrite --bsrange=512-1m --size=8m --verify=crc32c --minimal
assert "(($(spine_bytes) >= 2 * 7 << 20))" "the data crossed a spine both ways"
