# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# In the guest: the longest that a request takes when a switch dies silently.
# bench/run puts calls of measure() after this. Each prints one row of its table.

declare -A loads=(
	['4 KiB reads, depth 32']='--rw=randread --bs=4k --iodepth=32'
	['4 KiB writes, depth 32']='--rw=randwrite --bs=4k --iodepth=32'
	['1 MiB writes, depth 8']='--rw=write --bs=1m --iodepth=8'
	['1 MiB writes, depth 4, slow links']='--rw=write --bs=1m --iodepth=4'
)
# Unlimited links are idle most of the time, since the guest's CPU is the limit.
# Slow ones are always full, so the fault catches the target in mid-transfer.
slow_mbit=1000

start() {
	# shellcheck disable=SC2086 # several options
	load_start "$disk" --name=load --time_based --runtime=1h ${loads[$1]}
}

# The switch of those named that carries the most.
busiest() {
	local switch most=-1 count
	local -A before=()

	for switch; do
		fabric_count counters "$switch"
		before[$switch]=$count
	done
	await_traffic
	for switch; do
		fabric_count counters "$switch"
		((count - before[$switch] <= most)) || most=$((count - before[$switch])) victim=$switch
	done
}

# measure INITIATOR LOAD FLOOR SWITCH...: kills each switch in turn; for the stock
# initiator, which may use only some, the busiest.
measure() {
	local initiator=$1 load=$2 floor=$3 flags=() calm stalls=() replays=0 victim mbit=0

	wanted "$initiator" || return 0
	if [[ $initiator != ib_mpath ]]; then
		flags=(--stock-dm)
		lab sm stop
		lab sm start --tuned
	fi
	[[ $load != *slow* ]] || mbit=$slow_mbit
	for victim in "${@:4}"; do
		fabric rate "$victim" $mbit
	done
	fabric ack-floor "$floor"
	disk=$(lab connect "$protocol" "${flags[@]}")
	start "$load"
	((${#flags[@]} == 0)) || { busiest "${@:4}"; set -- "${@:1:3}" "$victim"; }
	finish
	calm=$(load_longest)

	for victim in "${@:4}"; do
		start "$load"
		strike blackhole "$victim"
		((${#flags[@]})) || poll '! is migrations 0' || die "no lane migrated"
		finish
		stalls+=("$(load_longest)")
		((${#flags[@]})) || replays=$((replays + $(<"$group/replays")))
		fabric restore "$victim"
		# Start afresh, with the routes as they were.
		lab disconnect
		lab sm stop
		lab sm start
		[[ $victim == "${*: -1}" ]] || disk=$(lab connect "$protocol")
	done
	((${#flags[@]} == 0)) || replays=-
	row "$initiator" "$load" "$floor" "$calm" \
		"$(printf '%s\n' "${stalls[@]}" | sort -g | tail -n 1)" $replays \
		$((floor > 50 ? floor + 50 : 50))
}

lab target "$protocol" 64
