# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# In the guest: throughput under a deep queue, with a delay on every path.

# throughputs NAME: after a job that warms up. The second counts until its queue is empty.
throughputs() {
	local kib load

	for kib in 4 64; do
		load="$kib KiB reads, depth 512"
		picked "$load" || continue
		"${fio[@]}" --filename="$disk" --output-format=json --output=/tmp/load.json --rw=randread \
			--bs=${kib}k --iodepth=512 --norandommap --gtod_reduce=1 --time_based \
			--name=warm --runtime=100ms --name=load --stonewall --runtime=400ms
		sample "$1" "$load" mb_s "$(jq '.jobs[1].read.bw_bytes / 1e6' /tmp/load.json)"
	done
}

# dm-multipath would requeue what its paths have no room for, which costs more than to wait.
fit_map_to_paths() {
	local map=/sys/block/${disk#/dev/} path depth=0

	for path in "$map"/slaves/*; do
		depth=$((depth + $(<"$path/device/queue_depth")))
	done
	echo $depth >"$map/queue/nr_requests"
}

# measure_delay NODE MICROSECONDS
measure_delay() {
	local round selector

	fabric delay "$@"
	for ((round = 0; round < repeats; round++)); do
		if wanted ib_mpath; then
			attach_calm ib_mpath
			throughputs ib_mpath
		fi
		if wanted stock; then
			attach_calm stock
			throughputs stock
		fi
		wanted "$multipath" || continue
		attach_calm "$multipath"
		for selector in "${selectors[@]}"; do
			use_selector "$selector"
			tune_queues
			[[ $protocol == nvme ]] || fit_map_to_paths
			throughputs "$multipath/$selector"
		done
	done
}

start_deep_target
