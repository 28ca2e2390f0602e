# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# In the guest: what a request costs, in instructions that meter/ counts from outside.

batches='--iodepth_batch_submit=16 --iodepth_batch_complete_min=16'
declare -A loads=(
	['4 KiB reads, depth 32']='--rw=randread --bs=4k --iodepth=32'
	['4 KiB writes, depth 32']='--rw=randwrite --bs=4k --iodepth=32'
	['4 KiB reads, depth 32 in batches']="--rw=randread --bs=4k --iodepth=32 $batches"
	['4 KiB writes, depth 32 in batches']="--rw=randwrite --bs=4k --iodepth=32 $batches"
	['4 KiB reads, depth 1']='--rw=randread --bs=4k --iodepth=1'
	['4 KiB writes, depth 1']='--rw=randwrite --bs=4k --iodepth=1'
	['1 MiB reads, depth 8']='--rw=read --bs=1m --iodepth=8'
	['1 MiB writes, depth 8']='--rw=write --bs=1m --iodepth=8'
)
deep=('4 KiB '{reads,writes}', depth 32')

# work_between BEFORE AFTER: what the initiator's adapters did, as NAME=COUNT,...
work_between() {
	gawk -F '[": {},]+' '$2 ~ /^ini/ { for (i = 3; i < NF; i += 2) n[$i] = n[$i] + sign * $(i + 1) }
		END { for (name in n) printf ",%s=%d", name, n[name] }' \
		sign=-1 <(echo " $1") sign=1 <(echo " $2")
}

# window NAME LOAD
window() {
	local began ended before after seconds=0.1

	picked "$2" || return 0
	[[ $2 != '1 MiB'* ]] || seconds=0.4
	# shellcheck disable=SC2086 # several options
	load_start "$disk" --name=load --time_based --runtime=1h --norandommap --gtod_reduce=1 \
		${loads[$2]}
	mark before
	began=${EPOCHREALTIME/./}
	nap $seconds
	mark after
	ended=${EPOCHREALTIME/./}
	load_stop
	sample "$1" "$2" window "microseconds=$((ended - began))$(work_between "$before" "$after")"
}

# windows NAME LOAD...
windows() {
	local load

	tune_queues
	for load in "${@:2}"; do
		window "$1" "$load"
	done
}

measure_multipath() {
	local selector

	attach "$multipath"
	for selector in "${selectors[@]}"; do
		use_selector "$selector"
		windows "$multipath/$selector" "${deep[@]}"
	done
}

measure_cost() {
	local contender round

	for ((round = 0; round < repeats; round++)); do
		for contender in ib_mpath stock; do
			wanted $contender || continue
			attach $contender
			windows $contender "${!loads[@]}"
		done
		! wanted "$multipath" || measure_multipath
	done
}

measure_tgt() {
	local contender round

	for ((round = 0; round < repeats; round++)); do
		for contender in ib_mpath stock; do
			wanted $contender || continue
			attach $contender
			windows $contender '4 KiB '{reads,writes}', depth '{1,32}
		done
	done
}

# variant NAME SETTING...
variant() {
	attach ib_mpath "${@:2}"
	windows "$1" "${deep[@]}"
}

measure_variants() {
	local round

	for ((round = 0; round < repeats; round++)); do
		variant ib_mpath lanes=2
		variant unprotected lanes=2 apm=off probe_ms=1000 stall_ms=10000
		variant 16-lanes lanes=16
	done
}

start_target 64
fill_disk
share_symbols
