# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# For the cases in which the fabric changes under a verifying load.

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# Every write in doubt must be proved: no timed hold ends within a wait.
connect_and_load() {
	lab target "$protocol" 16
	disk=$(lab connect "$protocol" "${slow_links[@]}")
	configure fence_timeout=3600
	fabric rate tgt0 25
	prefill "$disk" --offset=4m --size=512k --bs=32k
	# A verifying writer spends half its time reading. The last job always has writes in flight.
	load_start "$disk" "${verified[@]}" --size=512k --bs=32k \
		--name=reads --offset=4m --rw=randread --iodepth=4 \
		--name=writes --offset=8m --rw=randwrite --iodepth=4 \
		--name=steady --offset=12m --rw=write --do_verify=0 --iodepth=2
}

# Sets picture to what the status says of the lanes' paths, without the routes' ages.
take_picture() {
	local file lines line

	picture=''
	for file in "$group"/lane[0-9]*/{primary,alternate}; do
		mapfile lines <"$file" || continue
		for line in "${lines[@]}"; do
			[[ $line == age_ms* ]] || picture+=$line
		done
	done 2>/dev/null
}

# An audit is dear, so it is repeated when the status has changed, and otherwise seldom.
passes_audit() {
	local picture

	take_picture
	[[ $picture$((SECONDS / 16)) != "$audited" ]] || return 1
	audited=$picture$((SECONDS / 16))
	lab audit "$@" >/dev/null 2>/tmp/audit && is settled 1 && return
	is settled 1 || audited=''
	return 1
}

# await_truth CONDITION [INITIATOR TARGET]: until the shell text holds, the lanes pass
# lab audit, and the load's data flows.
await_truth() {
	local audited=''

	: >/tmp/audit
	poll "is settled 1 && { $1; } && passes_audit ${*:2}" ||
		fail "never became true: $1"$'\n'"$(cat /tmp/audit; fabric paths; ibmpath status
			dmesg | grep ib_mpath | tail -n 30)"
	await_traffic
}

# assert_outdated: the status of that moment, from take_picture, has since been corrected.
assert_outdated() {
	local before=$picture

	take_picture
	[[ $picture != "$before" ]] || fail "the change left every path as it was"
}

# qps_have SL P_KEY: on every path of the initiator's QPs.
qps_have() {
	local lines line

	mapfile -t lines </proc/softib/paths
	for line in "${lines[@]}"; do
		[[ $line != ini* || $line == *" $1 $2 "+([0-9]) ]] || return 1
	done
	[[ ${lines[*]} == *ini* ]]
}

# survives SWITCH: its silent death costs migrations, and no lane.
survives() {
	local migrations lost

	migrations=$(<"$group/migrations") lost=$(<"$group/lanes_lost")
	await_traffic "$1"
	strike blackhole "$1"
	wait_for "! is migrations $migrations"
	await_group "armed_without $1"
	await_traffic
	assert_eq "$(<"$group/lanes_lost")" "$lost" "lanes lost"
}
