# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# lab: OpenSM, on the adapter sm0. The master's files are opensm.*, and a standby's standby.*.

sm_log=/run/lab/opensm.log

# sm_running opensm|standby: sets sm_pid.
sm_running() {
	[[ -e $state/$1.pid ]] && read -r sm_pid <"$state/$1.pid" && running "$sm_pid"
}

ports_active() {
	local port physical logical

	for port in /sys/class/infiniband/*/ports/*; do
		read -r physical <"$port/phys_state"
		read -r logical <"$port/state"
		[[ $physical != *LinkUp || $logical == *ACTIVE ]] || return 1
	done
}

# sm_logged opensm|standby TEXT
sm_logged() {
	local lines

	sm_running "$1" || die "OpenSM exited: $(tail -n 20 "$state/$1".{log,out})"
	mapfile lines <"$state/$1.log"
	[[ ${lines[*]} == *"$2"* ]]
}

# After a restart the ports are active already, so the log must agree.
await_subnet() {
	poll 'sm_logged opensm "SUBNET UP" && ports_active' ||
		die "the subnet did not come up: $(tail -n 20 $sm_log)"
}

# sm_launch opensm|standby OPTION=VALUE...: on the first port that is up and has no SM.
sm_launch() {
	local port physical abilities is_sm=2

	for port in /sys/class/infiniband/sm0/ports/* ''; do
		[[ $port ]] || die "sm0 has no free port that is up: see --sm"
		read -r physical <"$port/phys_state"
		read -r abilities <"$port/cap_mask"
		[[ $physical != *LinkUp ]] || ((abilities & is_sm)) || break
	done
	read_port "$port"
	: >"$state/$1.log"
	set -- "${@/=/ }"
	printf '%s\n' "${@:2}" >"$state/$1.conf"
	# -d2 flushes the log after every line.
	OSM_CACHE_DIR=$state opensm --config "$state/$1.conf" --guid "0x${guid//:/}" \
		--lmc "$lmc" --routing_engine "$routing" --Pconfig "$state/partitions.conf" \
		--log_file "$state/$1.log" -d2 </dev/null &>"$state/$1.out" &
	echo $! >"$state/$1.pid"
}

# Each device's port gets the LIDs of the next, so every old LID leads to a live, wrong port.
renumber() {
	local -A ranges
	local port id range ids=() i

	while read -r id range; do
		[[ -z $id ]] || ranges[$id]=$range
	done <"$state/guid2lid"
	for port in /sys/class/infiniband/*/ports/*; do
		read_port "$port"
		[[ ! -v ranges[0x${guid//:/}] ]] || ids+=("0x${guid//:/}")
	done
	range=${ranges[${ids[0]}]}
	for ((i = 1; i < ${#ids[@]}; i++)); do
		ranges[${ids[i - 1]}]=${ranges[${ids[i]}]}
	done
	ranges[${ids[-1]}]=$range
	for id in "${!ranges[@]}"; do
		printf '%s %s\n\n' "$id" "${ranges[$id]}"
	done >"$state/guid2lid"
}

# Without --lmc, the last LMC stays.
sm_start() {
	local settings=() renumbering=''

	[[ ! -e $state/lmc ]] || read -r lmc <"$state/lmc"
	while (($#)); do
		case $1 in
		--lmc | --routing)
			(($# > 1)) || usage
			printf -v "${1#--}" %s "$2"
			shift
			;;
		--renumber) renumbering=1 ;;
		# The stock initiators wait out the packet lifetime, and then for a sweep.
		--tuned) settings+=(sweep_interval=1 subnet_timeout=12 transaction_timeout=50) ;;
		[!-]*=*) settings+=("$1") ;;
		*) usage ;;
		esac
		shift
	done
	[[ $lmc == [0-7] ]] || die "the LMC must be from 0 to 7, not '$lmc'"
	[[ -e /sys/class/infiniband/sm0 ]] || die "there is no fabric"
	! sm_running opensm || die "OpenSM is running already"
	echo "$lmc" >"$state/lmc"
	[[ -z $renumbering ]] || renumber
	sm_launch opensm "${settings[@]}"
	await_subnet
}

# Of two with one priority, that on the port with the lower GUID is the master.
sm_standby() {
	sm_running opensm || die "OpenSM is not running"
	! sm_running standby || die "a standby is running already"
	read -r lmc <"$state/lmc"
	sm_launch standby sminfo_polling_timeout=500 polling_retry_number=2 "$@"
	poll 'sm_logged standby "Entering STANDBY"' || die "the second OpenSM did not stand by"
}

# An orderly exit takes seconds and leaves the fabric no different.
sm_kill() {
	sm_running "$1" || return 0
	kill -KILL "$sm_pid"
	poll '[[ ! -e /proc/$sm_pid ]]' || die "OpenSM did not exit"
}

sm_stop() {
	sm_kill standby
	sm_kill opensm
}

sm_failover() {
	sm_running standby || die "no standby is running"
	sm_kill opensm
	mv "$state"/{standby,opensm}.pid
	mv "$state"/{standby,opensm}.log
	await_subnet
}

# It also reads its configuration again.
sm_sweep() {
	sm_running opensm || die "OpenSM is not running"
	kill -HUP "$sm_pid"
}

# Each argument is a line of partitions.conf, which outlasts a restart.
sm_partitions() {
	(($#)) || usage
	printf '%s;\n' "$@" >"$state/partitions.conf"
	sm_running opensm || return 0
	: >$sm_log
	sm_sweep
	await_subnet
}
