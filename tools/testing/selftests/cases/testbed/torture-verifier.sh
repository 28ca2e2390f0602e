# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: the torture's verifier finds stale, misplaced, corrupt and stray data, and I/O errors
# vm: --topology none --no-product --icount --module tools/testing/torture
# kernels: 6.12

modprobe -a slowdisk dm_mod
disk=/dev/slowdisk

# The verifier may have found the fault, said so and gone before it is asked.
tell() {
	echo "$*" >&"$to" || true
	read -ru "$from" answer _
}

run_load() {
	tell open $disk
	tell progress
	tell close
	assert_eq "$answer" ok "$(</tmp/errors)"
}

# copy FROM SECTOR TO SECTOR [COUNT]
copy() {
	dd if="$1" skip="$2" of="$3" seek="$4" count="${5-1}" conv=notrunc,fsync status=none
}

# Starts afresh. Sets sector to one that has been written since /tmp/old was taken.
prepare() {
	dd if=/dev/zero of=$disk bs=1M count=5 oflag=direct status=none
	coproc load { exec torture-load 1 0 0 2>/tmp/errors; }
	exec {from}<&"${load[0]}" {to}>&"${load[1]}"
	pid=$load_PID
	run_load
	dd if=$disk of=/tmp/old bs=4M count=1 iflag=direct status=none
	run_load
	tell check $disk
	assert_eq "$answer" ok
	[[ $(cmp /tmp/old $disk) =~ \ ([0-9]+),\ line ]] || fail "nothing was written"
	sector=$(((BASH_REMATCH[1] - 1) / 512))
}

# finds REGEX COMMAND...
finds() {
	tell "${@:2}"
	while [[ $answer == ok && $2 == open ]] && ((++tries < 100)); do
		tell progress
	done
	assert_eq "$answer" failed
	assert_fails wait "$pid"
	assert_match "$(</tmp/errors)" "$1"
}

tries=0
trap '' PIPE
prepare
copy /tmp/old $sector $disk $sector
finds "stale data in sector $sector:" check $disk

prepare
copy $disk $sector $disk $((sector + 1))
finds "misplaced data in sector $((sector + 1)):" check $disk

prepare
copy $disk $sector $disk 9000
finds "misplaced data in sector 9000:" check $disk

prepare
printf x | dd of=$disk bs=1 seek=$((sector * 512 + 511)) conv=fsync status=none
finds "corrupt data in sector $sector:" check $disk

prepare
copy /dev/zero 0 $disk 0 8192
finds 'disk: stale data' open $disk

prepare
dmsetup create broken --table '0 8192 error'
finds 'I/O error reading' open /dev/mapper/broken
dmsetup remove --retry broken
