# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a group spans adapters at both ends, which join late, leave under load and die silently
# vm: --topology dual-rail --lmc 0 --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# on_both_rails: every adapter has a lane, and both switches carry the load.
on_both_rails() {
	await_spread 2 2 2
	wait_for 'is redundancy full && is fence_proof $proof'
	await_traffic sw0
	await_traffic sw1
}

# Only a proof can let the load's strict writes go on, since a hold lasts an hour.
goes_on() {
	wait_for 'rose lanes_lost && rose replays && rose holds && rose proofs'
	await_traffic
}

lab target "$protocol" 32
fabric remove initiator1
disk=$(lab connect "$protocol" "${slow_links[@]}" ports=ini0+ini1)
configure fence_timeout=3600
await_spread 2 1 2
fabric rate sw0 50
fabric rate sw1 50
# Each lane has six requests, and at most four of all twelve are reads.
load_start "$disk" "${verified[@]}" --size=1m --bs=32k --rw=randwrite --iodepth=2 \
	--name=first --name=second --offset=4m \
	--name=unread --offset=8m --do_verify=0 --iodepth=8

echo "an adapter appears, and later its port"
fabric cut initiator1
fabric add initiator1
wait_for has_note port-down
await_spread 2 1 2
fabric restore initiator1
wait_for ports_active
lab target "$protocol"
on_both_rails

for node in initiator1 target1; do
	echo "$node dies silently"
	note_counters
	strike blackhole $node
	goes_on
	await_no_dead_channel
	fabric restore $node
	on_both_rails
done

for node in initiator0 target0; do
	echo "$node is removed"
	# LIO closes the sessions of an adapter that leaves, and then iSER has no proof.
	[[ $protocol != iser || $node != target0 ]] || configure fence_timeout=1
	note_counters
	fabric remove $node
	wait_for rose lanes_lost
	await_traffic sw1
	is fence_timeout 1 || wait_for '! rose holds || rose proofs'
	bring_back $node
	on_both_rails
done

load_stop
assert 'is failures 0 && is lasting_holds 0'
await_no_dead_channel
