# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: small writes go as immediate and unsolicited data, as far as the target allows
# vm: --topology one-switch --lmc 0 --icount
# kernels: 6.12
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

tpg=/sys/kernel/config/target/iscsi/iqn.2003-01.org.linux-iscsi.lab:disk/tpgt_1

# way_of KIB: how ib_isert says that a write of this size reached it.
way_of() {
	local ways=''

	dmesg -C
	echo 3 >/sys/module/ib_isert/parameters/debug_level
	dd if=/dev/urandom of="$disk" bs="$1k" count=1 oflag=direct conv=nocreat status=none
	echo 0 >/sys/module/ib_isert/parameters/debug_level
	! logged 'Immediate' || ways+=' immediate'
	! logged 'Unsolicited DataOut' || ways+=' unsolicited'
	! logged 'ISER_WSV' || ways+=' read'
	echo "${ways# }"
}

# terms KEY=VALUE... -- WAY-OF-8K WAY-OF-20K
terms() {
	while [[ $1 != -- ]]; do
		echo "${1#*=}" >"$tpg/param/${1%=*}"
		shift
	done
	disk=$(lab connect iser)
	assert_eq "$(way_of 8), $(way_of 20), $(way_of 36)" "$2, $3, read" "8, 20 and 36 KiB"
	# Buffers that start inside a page make the most SGEs.
	"${fio[@]}" --filename="$disk" --name=mixed --rw=randwrite --bsrange=512-40k --size=4m \
		--iodepth=64 --iomem_align=512 --verify=xxhash --verify_fatal=1 \
		--verify_state_save=0 >/dev/null
	counters_are 0 0 0 0
	lab disconnect
}

lab target iser 32
terms -- immediate read
terms InitialR2T=No -- immediate 'immediate unsolicited'
terms ImmediateData=No -- read read
