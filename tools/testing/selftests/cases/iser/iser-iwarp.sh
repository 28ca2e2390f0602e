# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: over siw the disk is striped, replays reads and a fenced write, and disconnects in mid-dial
# vm: --roce --icount --module tools/testing/selftests/modules/holder
# kernels: debug
# protocols: (iser)

# shellcheck source=tools/testing/selftests/lib/stale.sh
. "$SELFTESTS/lib/stale.sh"

read_back() {
	dd if="$disk" bs=16k count=16 iflag=direct status=none | cmp - /tmp/data
}

# on_both_links COMMAND...: each carries a third of the data at least.
on_both_links() {
	local link count
	local -A before

	for link in link{0,1}; do
		fabric_count counters "$link"
		before[$link]=$count
	done
	"$@"
	for link in link{0,1}; do
		fabric_count counters "$link"
		assert "((count > ${before[$link]} + (256 << 10) / 3))" "$1: bytes on $link"
	done
}

# Debian's kernels lack siw. It takes rxe's place on the same two links.
stale_target
portals=$lio/iscsi/iqn.2003-01.org.linux-iscsi.lab:disk/tpgt_1/np
rmdir "$portals"/*
modprobe siw
for device in {ini,tgt}{0,1}; do
	fabric remove "$device"
	rdma link add "$device" type siw netdev "$device-eth"
done
# LIO also listens on TCP, at the port that siw needs. Let it, in another namespace.
for portal in "$portals"/10.0.{0,1}.2:3260; do
	unshare --net mkdir "$portal"
	echo 1 >"$portal/iser"
done
stale_connect ,policy=round-robin,stripe_kb=64,stall_ms=1000,replay_ms=1000
assert_match "$(</sys/class/infiniband/ini0/node_type)" RNIC
await_spread 2 2 2

head -c 256k /dev/urandom >/tmp/data
on_both_links dd if=/tmp/data of="$disk" bs=16k oflag=direct conv=nocreat status=none
on_both_links read_back
dd if=$backing bs=256k count=1 iflag=direct status=none | cmp - /tmp/data
counters_are 0 0 0 0

# The target has fetched this write. One that it is still fetching would wedge siw there.
place=10
a_is_replayed strict
await_spread 2 2 2

note_counters
while [[ ! -e /tmp/stop ]]; do read_back; done &
reader=$!
strike blackhole link1
wait_for rose replays
: >/tmp/stop
wait $reader
counters_are 0 2 "$some" 0

# siw connects its socket inside rdma_connect(), and that link is still dead.
wait_for 'pgrep ib_mpath_dial >/dev/null'
lab disconnect
assert_fails pgrep ib_mpath_dial
fabric restore link1
