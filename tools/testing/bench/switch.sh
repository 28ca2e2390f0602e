# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# In the guest: the longest that a request takes when a switch dies silently.
# bench/run puts calls of measure() after this.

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

# measure INITIATOR LOAD SWITCH...: kills each switch in turn; for the stock
# initiator, which may use only some, the busiest.
measure() {
	local initiator=$1 load=$2 victims=("${@:3}") stalls=() victim mbit=0 replays=0

	wanted "$initiator" && picked "$load" || return 0
	[[ $load != *slow* ]] || mbit=$slow_mbit
	for victim in "${victims[@]}"; do
		fabric rate "$victim" $mbit
	done
	load+=", ${adapter:-plain}"
	restart_sm "$initiator"
	attach "$initiator"
	start "$2"
	[[ $initiator == ib_mpath ]] || { busiest "${victims[@]}"; victims=("$victim"); }
	finish
	sample "$initiator" "$load" calm_ms "$(load_longest)"

	for victim in "${victims[@]}"; do
		start "$2"
		await_traffic "$victim"
		strike blackhole "$victim"
		[[ $initiator != ib_mpath ]] || poll '! is migrations 0' || die "no lane migrated"
		finish
		stalls+=("$(load_longest)")
		[[ $initiator != ib_mpath ]] || replays=$((replays + $(<"$group/replays")))
		fabric restore "$victim"
		[[ $victim == "${victims[-1]}" ]] || { restart_sm "$initiator"; attach "$initiator"; }
	done
	sample "$initiator" "$load" stall_ms "$(printf '%s\n' "${stalls[@]}" | sort -g | tail -n 1)"
	[[ $initiator != ib_mpath ]] || sample "$initiator" "$load" replays $replays
}

# compare SWITCH...
compare() {
	local round

	for ((round = 0; round < repeats; round++)); do
		measure ib_mpath '4 KiB reads, depth 32' "$@"
		measure "$multipath" '4 KiB reads, depth 32' "$@"
	done
}

lab target "$protocol" 64
