# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: with every allocation failing, I/O migrates, and is replayed on a live lane
# vm: --module tools/testing/torture
# kernels: debug
# protocols: (srp iser)

# shellcheck source=tools/testing/torture/lib/base.sh
. /opt/torture/base.sh
# shellcheck source=tools/testing/torture/lib/starve.sh
. /opt/torture/starve.sh

# Sets spine to the one that carries the most.
find_busy_spine() {
	local before

	before=$(fabric counters)
	tell progress
	spine=$(fabric counters | jq -r --argjson before "$before" 'to_entries |
		map(select(.key | startswith("spine"))) | max_by(.value - $before[.key]) | .key')
}

# lose_spine COUNTER: returns once that has moved, and I/O has gone on without memory.
lose_spine() {
	tell open "$disk"
	find_busy_spine
	starve all 32 1 1000000
	fabric blackhole "$spine"
	wait_for "! is $1 0"
	tell progress
	# It has tried to replace the lane, and could not.
	wait_for 'count_injected; ((injected))'
	tell close
	stop_starving
	fabric restore "$spine"
}

# One lane carries everything, and always has reads and writes outstanding.
think_ms=0
settings+=([policy]=failover [stall_ms]=1000 [replay_ms]=2000)
begin 1
prepare_injectors
add_endpoints
await_disk
await_status "$on_three_spines"
# Reads are as slow as writes: on a busy host, the load is slow to replace those that end.
delay_disk 1500 1500 100

lose_spine migrations
assert 'is replays 0'

tune apm off
await_status '(.lanes | length) == 3 and all(.lanes[]; .apm == "none")'
lose_spine replays
read_counters
assert '((total[holds] && total[replays] > total[holds]))' "writes and reads were replayed"
assert 'is failures 0'

delay_disk 0 0 0
tell check "$backing"
