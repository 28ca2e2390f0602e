# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# In the guest: latency with and without polling, in wall time. CPU 0 has fio and the initiator's
# interrupts, and CPU 1 has the target.

# latencies NAME FIO-OPTION...
latencies() {
	local way load

	for way in read write; do
		load="4 KiB ${way}s, depth 1"
		picked "$load" || continue
		"${fio[@]}" --filename="$disk" --output-format=json --output=/tmp/load.json --name=load \
			--ioengine=io_uring --cpus_allowed=0 --rw=rand$way --bs=4k --norandommap \
			--gtod_reduce=1 --time_based --ramp_time=300ms --runtime=700ms "${@:2}"
		sample "$1" "$load" latency_us "$(jq "1e6 / .jobs[0].$way.iops" /tmp/load.json)"
	done
}

# polled CONTENDER
polled() {
	(($(<"/sys/block/${disk#/dev/}/queue/io_poll"))) || die "$1's disk cannot be polled"
	latencies "$1/polled" --hipri
}

# Wall time drifts, so the contenders take short turns, and three for each repeat.
measure_poll() {
	local round

	for ((round = 0; round < 3 * repeats; round++)); do
		if wanted ib_mpath; then
			attach_calm ib_mpath
			latencies ib_mpath
			polled ib_mpath
		fi
		wanted stock || continue
		if [[ $protocol == nvme ]]; then attach_calm stock nr_poll_queues=1; else attach_calm stock; fi
		latencies stock
		[[ $protocol != nvme ]] || polled stock
	done
}

# The target's bound workqueues follow its interrupts. These are masks of CPUs.
fabric habit initiator affinity 1
fabric habit target affinity 2
echo 2 >/sys/devices/virtual/workqueue/cpumask
lab target "$protocol" 64
[[ $protocol != iser ]] || echo 1 >"$lio"/iscsi/cpus_allowed_list
fill_disk
