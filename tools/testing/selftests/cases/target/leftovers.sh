# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: the target keeps no channel of a dead lane, a lost login or a crashed initiator
# vm: --topology two-switch --lmc 0 --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 16

echo "an initiator crashes"
disk=$(lab connect "$protocol" apm=off)
udevadm settle
fabric blackhole target
unload_product
fabric restore target
modprobe "ib_mpath_$protocol"
assert 'qps_are 0 2'
# These timers let the lanes outlast the next fault.
disk=$(lab connect "$protocol" apm=off stall_ms=1000 replay_ms=60000 failback_ms=10)
await_spread 2 2 2
await_no_dead_channel
moves_data "$disk"

echo "the answer to a login is lost"
udevadm settle
fabric mute target
configure lanes=3
wait_for qps_are "$any" 3
wait_for has_note 'no-login|paths-down'
configure lanes=2
wait_for qps_are 2 "$any"
assert 'is lanes_lost 0'
# ib_isert drops it as soon as we give up.
[[ $protocol == iser ]] || assert '! qps_are 2 2' "a channel that the initiator never knew"
fabric restore target
await_spread 2 2 2
await_no_dead_channel
moves_data "$disk"

# With writes in doubt the proof frees the channel; without, a disconnect request.
for prove in on off; do
	echo "a lane dies on a path that stays dead, prove=$prove"
	# Only a host probe shows that the target's other adapter may carry either.
	configure "${slow_links[@]}" prove=on
	await_spread 2 2 2
	wait_for '! is fence_proof none && ! is fence_proof partial'
	configure prove=$prove
	fabric rate initiator 50
	light_load_start "$disk"
	note_counters
	strike blackhole target:2
	wait_for rose lanes_lost
	await_traffic
	load_stop
	await_no_dead_channel
	fabric restore target:2
done
assert 'is failures 0'
