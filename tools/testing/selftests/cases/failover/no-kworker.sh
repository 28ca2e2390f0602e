# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: while no unbound kworker is free and none can be made, writes fail over and a proof ends their holds
# vm: --topology dual-rail --lmc 0 --icount --module tools/testing/selftests/modules/hog
# kernels: 6.12
# protocols: srp

# The iSER target, which shares this kernel, would need new threads for the proof's logins.

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

hog=/sys/module/hog/parameters threads=/proc/sys/kernel/threads-max
read -r most <$threads

relent() {
	echo "$most" >$threads
	echo 0 >$hog/on
}

starved() {
	local waiting

	read -r waiting <$hog/waiting && ((waiting))
}

modprobe hog
lab target srp 16
disk=$(lab connect srp "${slow_links[@]}" ports=ini0+ini1)
configure fence_timeout=3600
await_spread 2 2 2
wait_for is fence_proof cm
fabric rate sw0 50
fabric rate sw1 50
load_start "$disk" "${verified[@]}" --size=1m --bs=32k --rw=randwrite --iodepth=8 \
	--name=verified --name=unread --offset=4m --do_verify=0
note_counters

# From here on no process can be started either.
trap relent EXIT
echo 20 >$threads
echo 1 >$hog/on
nap 1
assert starved
echo blackhole initiator1 >/proc/softib/control
poll 'rose replays && rose holds && rose proofs' && proved=1 || proved=0
((!proved)) || await_traffic sw0
assert starved
relent

assert '((proved))' "the proof came"
fabric restore initiator1
await_spread 2 2 2
load_stop
assert 'is failures 0'
