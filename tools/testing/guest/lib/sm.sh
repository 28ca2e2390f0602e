# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# lab: OpenSM, on the adapter sm0.

sm_log=/run/lab/opensm.log

sm_running() {
	[[ -e $state/opensm.pid ]] && read -r sm_pid <"$state/opensm.pid" &&
		running "$sm_pid"
}

ports_active() {
	local port physical logical

	for port in /sys/class/infiniband/*/ports/*; do
		read -r physical <"$port/phys_state"
		read -r logical <"$port/state"
		[[ $physical != *LinkUp || $logical == *ACTIVE ]] || return 1
	done
}

# After a restart the ports are active already, so the log must agree.
subnet_up() {
	local lines

	sm_running || die "OpenSM exited: $(tail -n 20 $sm_log "$state/opensm.out")"
	mapfile lines <$sm_log
	[[ ${lines[*]} == *'SUBNET UP'* ]] && ports_active
}

# sm_start [LMC]: without one, the last LMC stays. Uses the first port that is up.
sm_start() {
	local port physical

	[[ ! -e $state/lmc ]] || read -r lmc <"$state/lmc"
	lmc=${1-$lmc}
	[[ $lmc == [0-7] ]] || die "the LMC must be from 0 to 7, not '$lmc'"
	[[ -e /sys/class/infiniband/sm0 ]] || die "there is no fabric"
	! sm_running || die "OpenSM is running already"
	echo "$lmc" >"$state/lmc"

	for port in /sys/class/infiniband/sm0/ports/*; do
		read -r physical <"$port/phys_state"
		[[ $physical != *LinkUp ]] || break
	done
	read_port "$port"
	: >$sm_log
	# The stock initiators wait out the packet lifetime, and then for a sweep.
	: >"$state/opensm.conf"
	[[ -z ${tuned-} ]] || printf '%s\n' 'sweep_interval 1' 'subnet_timeout 12' \
		'transaction_timeout 50' >"$state/opensm.conf"
	# -d2 flushes the log after every line.
	OSM_CACHE_DIR=$state opensm --config "$state/opensm.conf" \
		--guid "0x${guid//:/}" --lmc "$lmc" \
		--routing_engine "$routing" --log_file $sm_log -d2 \
		</dev/null &>"$state/opensm.out" &
	echo $! >"$state/opensm.pid"
	poll subnet_up || die "the subnet did not come up: $(tail -n 20 $sm_log)"
}

# An orderly exit takes seconds and leaves the fabric no different.
sm_stop() {
	sm_running || return 0
	kill -KILL "$sm_pid"
	poll '[[ ! -e /proc/$sm_pid ]]' || die "OpenSM did not exit"
}
