# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: an abort that finds its lane full is sent once there is room, and the lane lives
# vm: --topology one-switch --lmc 0 --icount --mutate tools/testing/selftests/mutations/no-room-to-abort.sed
# kernels: 6.12
# protocols: (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target srp 16
make_delayed_twin 10000
export_lun 0 0 "$backstore"
disk=$(lab connect srp fence=range fence_timeout=20)

# The target takes 10 s, and 7 s is the least timeout that SG_IO has.
assert_fails sg_raw -t 7 -s 512 -i /dev/zero "$disk" 2a 00 00 00 00 08 00 00 01 00 &>/dev/null
assert_eq "$(<"$backstore/statistics/scsi_tgt_dev/aborts_complete")" 1 "aborts at the target"
counters_are 0 0 0 0
