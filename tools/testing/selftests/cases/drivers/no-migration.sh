# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: an adapter that arms and does not migrate costs one replay, and its lanes go unarmed until they are tried again
# vm: --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# Sets spine and spare, to those of the first lane's primary and alternate.
first_lane() {
	local lanes others found

	read_lanes
	distinct ' (spine.)$' "${lanes[0]}/primary"
	spine=${found[0]}
	distinct ' (spine.)$' "${lanes[0]}/alternate"
	spare=${found[0]}
}

# lose_lane SPINE...: they die under load, and come back once a lane has been given up.
lose_lane() {
	local each

	note_counters
	light_load_start "$disk"
	await_traffic "$1"
	for each in "${@:2}"; do
		fabric blackhole "$each"
	done
	strike blackhole "$1"
	wait_for 'rose lanes_lost && rose replays'
	await_traffic
	load_stop
	for each; do
		fabric restore "$each"
	done
}

rearmed() {
	await_group three_spines
	assert '! has_note no-migration'
	first_lane
}

lab target "$protocol" 16
stop_sweeps
disk=$(lab connect "$protocol" "${slow_links[@]}")
fabric rate leaf0 40
rearmed

echo "a dead alternate is not the adapter's fault"
lose_lane "$spine" "$spare"
rearmed

echo "it reports a migration that did not happen"
fabric habit ini0 migration off
lose_lane "$spine"
await_group 'all_lanes none 3'
noted no-migration 'did not migrate'
migrations=$(<"$group/migrations")
lose_lane "$spine"
await_group 'all_lanes none 3'
assert 'is migrations $migrations' "the second death cost no migration"
echo rearm >"$group/exercise"
rearmed

echo "it ignores the request, and its driver is reloaded"
fabric habit ini0 migration silent
lose_lane "$spine"
await_group 'all_lanes none 3'
fabric remove initiator
bring_back initiator
rearmed
assert 'is failures 0'
