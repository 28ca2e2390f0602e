# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: an adapter is deleted under load, in a login and between two, with no helper running
# vm: --topology dual-rail --lmc 0 --icount
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

connecting() {
	grep -qx connecting "$group"/lane[0-9]*/state 2>/dev/null
}

comes_back() {
	await_traffic sw0
	bring_back initiator1
	await_spread 2 2 2
	await_traffic sw1
}

lab target "$protocol" 16
disk=$(lab connect "$protocol" "${slow_links[@]}" policy=round-robin)
fabric rate sw0 25
fabric rate sw1 25
light_load_start "$disk"
udevadm control --exit

await_traffic sw1
fabric remove initiator1
comes_back

echo "in a login"
configure stall_ms=5000 replay_ms=60000
await_spread 2 2 2
fabric mute initiator1
configure lanes=4
wait_for connecting
fabric remove initiator1
fabric restore initiator1
configure lanes=auto "${slow_links[@]}"
comes_back

echo "while it waits to reconnect"
note_counters
strike blackhole initiator1
wait_for rose lanes_lost
fabric remove initiator1
fabric restore initiator1
comes_back

load_stop
assert 'is failures 0'
