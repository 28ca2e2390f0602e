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

in_flight() {
	local reads writes

	read -r reads writes <"/sys/block/${disk##*/}/inflight" && (($1))
}

# The load's writers read too, and might all be reading. So the disk holds their writes
# first, and then the reads of its two readers.
catch_commands() {
	local slowdisk=/sys/module/slowdisk/parameters

	echo 1 >$slowdisk/hold_writes
	wait_for in_flight 'writes >= 6'
	echo 1 >$slowdisk/hold_reads
	wait_for in_flight 'reads >= 2'
	fabric blackhole "$spine"
	echo 0 >$slowdisk/hold_writes
	echo 0 >$slowdisk/hold_reads
}

# lose_spine COUNTER: returns once that has moved, and I/O has gone on without memory.
lose_spine() {
	tell open "$disk"
	find_busy_spine
	starve all 32 1 1000000
	catch_commands
	wait_for "! is $1 0"
	tell progress
	# It has tried to replace the lane, and could not.
	wait_for 'count_injected; ((injected))'
	tell close
	stop_starving
	fabric restore "$spine"
}

# One lane carries everything.
think_ms=0
settings+=([policy]=failover [stall_ms]=1000 [replay_ms]=2000)
stop_sweeps
begin 1
prepare_injectors
add_endpoints
await_disk
await_status "$on_three_spines"
delay_disk 500 500 100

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
