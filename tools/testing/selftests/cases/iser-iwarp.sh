# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: over siw the disk is striped, loses a link under reads, and disconnects in mid-dial
# vm: --roce
# kernels: debug
# protocols: (iser)

# shellcheck source=tools/testing/selftests/mpath.sh
. "$SELFTESTS/mpath.sh"

# Debian's kernels lack siw. It takes rxe's place on the same two links.
lab target iser 32
portals=/sys/kernel/config/target/iscsi/iqn.2003-01.org.linux-iscsi.lab:disk/tpgt_1/np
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

disk=$(lab connect iser replay_ms=4000 fence_timeout=3600)
assert_match "$(</sys/class/infiniband/ini0/node_type)" RNIC
await_spread 2 2 2

# Little at a time: on this kernel a large write outlasts LIO's Data-Out timer.
note_counters
little=(--filename="$disk" --name=little --size=64k --bs=8k --iodepth=4 --verify_state_save=0
	--output=/dev/null)
"${fio[@]}" "${little[@]}" --rw=write --verify=xxhash --verify_fatal=1
dd if="$disk" bs=64k count=1 iflag=direct status=none | cmp -n 64k - "$backing"
# Reads only: over siw, ib_isert never closes a session whose path died under its RDMA READs.
"${fio[@]}" "${little[@]}" "${verified[@]}" --rw=randread --trigger-file=/tmp/stop &
load=$!
moved() {
	(($(<"$1/bytes") > 256 << 10))
}
read_lanes
wait_for moved "${lanes[0]}"
wait_for moved "${lanes[1]}"
strike blackhole link1
wait_for rose replays
: >/tmp/stop
wait $load
counters_are 0 1 "$some" 0

# siw connects its socket inside rdma_connect(), and that link is still dead.
wait_for 'pgrep ib_mpath_dial >/dev/null'
lab disconnect
assert_fails pgrep ib_mpath_dial
fabric restore link1
