# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# Connecting each initiator adapter to each target adapter in turn, to judge selection.

# shellcheck source=tools/testing/guest/lib/load.sh
. /opt/test/lib/load.sh

# Sets ways[TARGET] to the add_target strings of each target adapter.
list_ways() {
	local endpoints port lid n=0

	declare -gA ways=()
	mapfile -t endpoints < <(lab endpoints "$protocol")
	for port in /sys/class/infiniband/tgt*/ports/*; do
		read -r lid <"$port/lid"
		port=${port%/ports/*}
		((lid == 0)) || ways[${port##*/}]+=" ${endpoints[n++]}"
	done
}

# each_pair COMMAND: runs it with the two devices' names, while their group is settled.
each_pair() {
	local from to way

	list_ways
	# udev would only add reads of its own.
	udevadm control --stop-exec-queue
	for from in /sys/class/infiniband/ini*; do
		for to in "${!ways[@]}"; do
			for way in ${ways[$to]}; do
				echo "$way,ports=${from##*/}" >"/sys/class/ib_mpath/$protocol/add_target"
			done
			poll 'is settled 1' || die "the lanes did not settle: $(ibmpath status)"
			"$1" "${from##*/}" "$to"
			echo 1 >"$group/delete"
		done
	done
	udevadm control --start-exec-queue
}

tally_audit() {
	local result

	result=$(lab audit "$@") || die "$engine, $1 to $2: $(ibmpath status)"
	read -ra result <<<"$result"
	((pairs += 1, lanes += result[1], tried += result[2], as_good += result[3]))
	((exposed += result[4] > 0)) || true
}

# compare_engines ENGINE...: a line of totals for each. Fails if brute force wins.
compare_engines() {
	local engine pairs lanes tried as_good exposed row='%-8s %6s %6s %11s %8s %24s\n'

	# shellcheck disable=SC2059
	printf "$row" engine pairs lanes 'sets tried' 'as good' 'with an avoidable switch'
	for engine; do
		if [[ $engine != "$routing" ]]; then
			lab sm stop
			lab sm start --routing "$engine"
			routing=$engine
		fi
		# OpenSM falls back to minhop when an engine gives up.
		grep -q "$engine tables configured" /run/lab/opensm.log ||
			die "$engine did not route this fabric: $(tail /run/lab/opensm.log)"
		pairs=0 lanes=0 tried=0 as_good=0 exposed=0
		each_pair tally_audit
		# shellcheck disable=SC2059
		printf "$row" "$engine" $pairs $lanes $tried $as_good $exposed
	done
}
