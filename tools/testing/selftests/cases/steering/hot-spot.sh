# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a lane on a slow spine loses weight, moves to a free one, and may return
# vm: --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# Sets found to the spines that primaries cross.
read_spines() {
	local lanes others

	read_lanes
	distinct ' (spine.)$' "${lanes[@]/%//primary}"
}

primaries_avoid() {
	all_lanes armed 2 && read_spines && [[ ${found[*]} != *$1* ]]
}

weights_are() {
	local lanes others found

	read_lanes
	distinct '(.+)' "${lanes[@]/%//weight}" && [[ ${found[*]} =~ ^$1$ ]]
}

# Each direction has its own rate, so a lane with reads and writes at once would seem twice as fast.
one_way_load_start() {
	load_start "$disk" "${verified[@]}" --name=load --size=512k --bs=32k --rw=randwrite --iodepth=4
}

lab target "$protocol" 16
disk=$(lab connect "$protocol" "${slow_links[@]}" lanes=2)
for spine in spine{0,1,2}; do
	fabric rate "$spine" 12
done
read_spines
first=${found[0]} second=${found[1]}
one_way_load_start
assert 'weights_are 100'

fabric rate "$first" 3
await_group "primaries_avoid $first"
assert 'logged "is slow from ini0:1 to [^ ]*: its weight is [2-6].%"'
read_spines
assert_match "${found[*]}" "$second" "the other lane stayed"
await_traffic
assert 'weights_are 100'
load_stop

# Idle time is free here, and the first spine cools meanwhile.
fabric rate "$first" 12
nap 30
one_way_load_start
fabric rate "$second" 3
await_group "primaries_avoid $second"
await_traffic "$first"

# With no free spine, a slow one is still worth its share.
configure lanes=3
await_group 'three_spines && has_note "slow lane"'
noted slow 'has a weight of [2-6].%'
configure policy=round-robin
wait_for weights_are 100
load_stop
counters_are 0 0 0 0
