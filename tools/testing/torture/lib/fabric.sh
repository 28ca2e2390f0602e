# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# What there is to break, and whether a path is left.

drains=/sys/class/ib_mpath/drains
switches=() switch_guids=() links=() ports=() initiator_ports=() initiators=() targets=()
# The places that have a fault, lose only some packets or are slow, and the adapters that are removed.
declare -A broken=() lossy=() slow=() removed=()
target_stopped='' sm_stopped=''
# Some adapter has come back before the repair, and has no IPoIB address.
returned=''

# softib's own file saves starting a program, so faults can come milliseconds apart.
apply() {
	if [[ $roce ]]; then
		fabric "$@"
	else
		echo "$*" >/proc/softib/control
	fi
}

read_topology() {
	local dir line switch

	for dir in /sys/class/infiniband/@(ini|tgt)*/ports/*; do
		dir=${dir#/sys/class/infiniband/}
		ports+=("${dir/\/ports\//:}")
		[[ $dir != ini* ]] || initiator_ports+=("${ports[-1]}")
	done
	initiators=(/sys/class/infiniband/ini*) targets=(/sys/class/infiniband/tgt*)
	initiators=("${initiators[@]##*/}") targets=("${targets[@]##*/}")
	if [[ $roce ]]; then
		links=(link0 link1)
		return
	fi
	while read -r line; do
		if [[ $line =~ ^Switch[^#]*#\ \"([^\"]+) ]]; then
			switch=${BASH_REMATCH[1]}
			switches+=("$switch")
			line=${line#*\"S-}
			switch_guids+=("0x${line%%\"*}")
		elif [[ $line =~ ^\[([0-9]+)\][[:space:]]+\"S- ]]; then
			links+=("$switch:${BASH_REMATCH[1]}")
		fi
	done </opt/test/topology
}

# The LIDs of a port that has just returned can be learnt only from the SA.
needs_absent_sa() {
	local causes='the SA does not answer'

	# IPoIB needs it too.
	[[ -z $sm_stopped ]] || causes+='|does not resolve'
	[[ $sm_stopped${broken[*]} ]] || return 1
	grep -Eqs "^no-(path|route) .*($causes)" "$group/notes" || resolves_without_sm
}

# Some port has yet to resolve an address, and a fault has cut it off from the subnet manager.
resolves_without_sm() {
	local port

	for port in "${initiator_ports[@]}"; do
		grep -qs "^no-path.* $port .*does not resolve" "$group/notes" &&
			! sminfo -C "${port%:*}" -P "${port#*:}" -t 50 &>/dev/null && return
	done
	return 1
}

# iSER finds a portal through IPoIB, and the target takes no login on an interface without a
# carrier. One that has just come up gets its carrier from the SA.
needs_ipoib() {
	[[ $protocol == iser ]] || return 1
	[[ $returned ]] && grep -qs '^no-route' "$group/notes" && return
	[[ $sm_stopped${broken[*]} ]] && grep -qs '^no-login .*portal is disabled' "$group/notes" &&
		grep -qsx 0 /sys/class/net/ib*/carrier
}

# On InfiniBand that depends on what the subnet manager has made of the faults.
path_exists() {
	local from=ini status=0 n

	[[ -z $target_stopped ]] || return 1
	[[ ${settings[ports]} == "$all_ports" ]] || from=${settings[ports]}
	if [[ $roce ]]; then
		for n in 0 1; do
			[[ ini$n:1 != "$from"* || " ${!broken[*]} ${!removed[*]}" == *[a-z]$n* ]] || return 0
		done
		return 1
	fi
	! needs_absent_sa && ! needs_ipoib || return 1
	torture-reach "$from" $((patience_ms / 4)) || status=$?
	((status < 2)) || die "torture-reach failed"
	return $status
}

ports_active() {
	local port state

	for port in "${ports[@]}"; do
		read -r state <"/sys/class/infiniband/${port/://ports/}/state"
		[[ $state == *ACTIVE ]] || return 1
	done
}

# OpenSM can miss a link that comes up while it is finding a switch again. An admin
# would then ask for a sweep.
await_ports() {
	local next_sweep=$((SECONDS + 20))

	poll 'ports_active || { sweep_if_due; false; }' || die "the ports did not come back"
}

sweep_if_due() {
	((SECONDS >= next_sweep)) || return 0
	next_sweep=$((SECONDS + 20))
	log sweep
	lab sm sweep
}

# The target's ACLs can name only ports that are up, so it comes last. An adapter
# at either end takes its IPoIB addresses with it.
repair() {
	local place export=$target_stopped$returned drained

	log repair
	mapfile -t drained <$drains/list
	for place in "${drained[@]}"; do
		echo "${place%% *}" >$drains/remove
	done
	for place in "${!broken[@]}" "${!lossy[@]}"; do
		apply restore "$place"
	done
	for place in "${!removed[@]}"; do
		apply add "$place"
		[[ $place != tgt* ]] || export=1
		[[ $protocol != iser || $roce ]] || export=1
	done
	for place in "${!slow[@]}"; do
		fabric rate "$place" 0
	done
	[[ -z $sm_stopped ]] || lab sm start
	[[ ! -d $group || ${settings[ports]} == "$all_ports" ]] || tune ports "$all_ports"
	if [[ $export ]]; then
		await_ports
		target_start
	fi
	broken=() lossy=() slow=() removed=() target_stopped='' sm_stopped='' returned=''
}
