# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a discard that the target fails costs no lane, and one whose path dies is replayed
# vm: --topology two-switch --lmc 0 --icount
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

modprobe -a loop dm_delay
head -c 8M /dev/urandom >/tmp/thin
loop=$(losetup --find --show /tmp/thin)
# The last MiB is slow, so that a discard there is still under way when its path dies.
dmsetup create thin <<END
0 8192 linear $loop 0
8192 2048 error
10240 4096 linear $loop 10240
14336 2048 delay $loop 14336 0 $loop 14336 2000
END
lab target "$protocol" /dev/mapper/thin
echo 1 >"$lio/core/iblock_0/lab/attrib/emulate_tpu"
disk=$(lab connect "$protocol" apm=off lanes=1)
udevadm settle
queue=/sys/block/${disk#/dev/}/queue
limit=$(<"$queue/discard_max_bytes")
assert "((limit))"

assert_fails blkdiscard -f -o 4M -l 1M "$disk" 2>/dev/null
assert 'logged "error, dev ${disk#/dev/}, sector 8192 op 0x3"'
counters_are 0 0 0 0

read_lanes
distinct ' (sw.)$' "${lanes[0]}/primary"
blkdiscard -f -o 7M -l 1M "$disk" 2>/dev/null &
wait_for "[[ \$(</sys/block/${disk#/dev/}/inflight) != *' 0' ]]"
fabric blackhole "${found[0]}"
wait $!
counters_are 0 1 1 0
cmp -n 1M -i 7M:0 /tmp/thin /dev/zero
assert_eq "$(<"$queue/discard_max_bytes")" "$limit"
blkdiscard -f -o 1M -l 1M "$disk" 2>/dev/null
cmp -n 1M -i 1M:0 /tmp/thin /dev/zero
