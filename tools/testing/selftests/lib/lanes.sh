# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# Conditions on the group's lanes and their QPs. They read sysfs with builtins,
# since one start of jq costs as much as hundreds of them.

# await_group CONDITION: until the group has settled, and the shell text holds.
await_group() {
	poll "is settled 1 && { $1; } && is settled 1" ||
		fail "never became true: $1"$'\n'"$(fabric qps; ibmpath status
			dmesg | grep ib_mpath | tail -n 30)"
}

# Sets lanes to the active lanes' directories, and others to the number of open lanes besides.
read_lanes() {
	local lane state

	lanes=() others=0
	for lane in "$group"/lane[0-9]*; do
		read -r state <"$lane/state" || continue
		case $state in
		active) lanes+=("$lane") ;;
		closed) ;;
		*) others=$((others + 1)) ;;
		esac
	done 2>/dev/null
}

no_lane_works() {
	local file state

	for file in "$group"/lane[0-9]*/state; do
		! read -r state <"$file" || [[ $state == @(connecting|closed) ]] || return 1
	done 2>/dev/null
}

# distinct REGEX FILE...: sets found to the different texts that the expression's group
# matches in the files' lines.
distinct() {
	local file line lines

	found=()
	for file in "${@:2}"; do
		mapfile -t lines <"$file" || return
		for line in "${lines[@]}"; do
			[[ ! $line =~ $1 || " ${found[*]} " == *" ${BASH_REMATCH[1]} "* ]] ||
				found+=("${BASH_REMATCH[1]}")
		done
	done 2>/dev/null
}

# spread LANES PORTS ENDPOINTS: that many of each are in use.
spread() {
	local lanes others found

	read_lanes
	((${#lanes[@]} == $1)) &&
		distinct '^port (.*)' "${lanes[@]/%//primary}" && ((${#found[@]} == $2)) &&
		distinct '^endpoint (.*)' "${lanes[@]/%//primary}" && ((${#found[@]} == $3))
}

await_spread() {
	await_group "spread $*"
}

# all_lanes armed|none [N]: there are lanes, or N of them, all active and with that APM
# state. Their alternates work. Sets lanes.
all_lanes() {
	local others found

	read_lanes
	((${#lanes[@]} && !others && ${#lanes[@]} == ${2-${#lanes[@]}})) &&
		distinct '(.+)' "${lanes[@]/%//apm}" && [[ ${found[*]} == "$1" ]] &&
		distinct '^health (.*)' "${lanes[@]/%//alternate}" || return 1
	if [[ $1 == armed ]]; then [[ ${found[*]} == up ]]; else ((${#found[@]} == 0)); fi
}

# Each spine has one armed lane, there and back.
three_spines() {
	local lanes lane found

	all_lanes armed 3 || return 1
	for lane in "${lanes[@]}"; do
		distinct ' (spine.)$' "$lane/primary" && ((${#found[@]} == 1)) || return 1
	done
	distinct ' (spine.)$' "${lanes[@]/%//primary}" && ((${#found[@]} == 3))
}

# armed_without SPINE: the routes are known, and neither a primary nor an alternate crosses it.
armed_without() {
	local lanes found

	all_lanes armed && distinct ' (spine.)$' "${lanes[@]/%//primary}" "${lanes[@]/%//alternate}" &&
		[[ ${found[*]} && ${found[*]} != *$1* ]]
}

# qps_are INITIATOR TARGET: each end has that many, over all its adapters. Either may be $any.
qps_are() {
	local count

	fabric_count qps 'tgt[0-9]'
	[[ $count =~ ^$2$ ]] || return 1
	fabric_count qps 'ini[0-9]'
	[[ $count =~ ^$1$ ]]
}

# Until each end has a QP for each active lane, and no other.
await_no_dead_channel() {
	local lanes others

	await_group 'read_lanes; ((${#lanes[@]})) && qps_are ${#lanes[@]} ${#lanes[@]}'
}
