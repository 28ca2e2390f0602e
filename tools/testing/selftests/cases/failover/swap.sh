# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: with swap on the disk and no free memory, the lane that has all its writes dies, and swapping goes on
# vm: --topology dual-rail --lmc 0 --icount --module tools/testing/selftests/modules/balloon --module tools/testing/selftests/modules/holder
# kernels: 6.12
# protocols: (srp) (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

balloon=/sys/module/balloon/parameters

# vm_count NAME: sets count.
vm_count() {
	local name

	while read -r name count && [[ $name != "$1" ]]; do :; done </proc/vmstat
}

modprobe balloon
use_holder
disk=$(lab connect "$protocol" "${slow_links[@]}" ports=ini0+ini1 policy=failover)
await_spread 2 2 2
wait_for '! is fence_proof none && ! is fence_proof partial'
configure fence_timeout=3600
# With the depth that iscsid gives a disk, one lane can have every request.
queue=/sys/block/${disk#/dev/}
echo 32 >"$queue/device/queue_depth"
echo 32 >"$queue/queue/max_sectors_kb"

fabric_count counters sw0
before=$count
dd if=/dev/zero of="$disk" bs=1M count=2 oflag=direct conv=nocreat status=none
fabric_count counters sw0
busy=initiator$((count - before < 1 << 20))

mkdir /tmp/swapped
mount -t tmpfs swapped /tmp/swapped
head -c 16M /dev/urandom >/tmp/swapped/data
sum=$(cksum </tmp/swapped/data)
mkswap -q "$disk" 16384
swapon "$disk"
fabric rate sw0 50
fabric rate sw1 50
note_counters

# From here each step of this script takes long, and the fault must come before the swap is full.
echo 1 >$balloon/on
wait_for 'vm_count pswpout; ((count > 256))'
echo blackhole $busy >/proc/softib/control
read -r refused <$balloon/refusals
wait_for 'rose replays && rose holds'
vm_count pswpout
swapped=$count
wait_for '[[ $(<$balloon/on) == N ]]'
vm_count pswpout
assert '((count > swapped && $(<$balloon/refusals) > refused))' "memory stayed short, and swapping went on"
wait_for rose proofs
fabric rate sw0 0
fabric rate sw1 0
fabric restore $busy
await_spread 2 2 2
swapoff "$disk"
assert_eq "$(cksum </tmp/swapped/data)" "$sum"
vm_count oom_kill
assert_eq "$count" 0 "processes killed for want of memory"
assert 'is failures 0'
