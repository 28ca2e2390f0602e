# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# In the guest: loads with no fault.

tracing=/sys/kernel/tracing
random=(--name=load --time_based --runtime=1h --rw=randrw --norandommap --gtod_reduce=1)

measure_saturation() {
	attach ib_mpath
	load_start "$disk" "${random[@]}" --bsrange=4k-1m --iodepth=128
	nap 60
	load_stop
	sample ib_mpath 'a minute of 4 KiB to 1 MiB, depth 128' replays "$(<"$group/replays")" \
		migrations "$(<"$group/migrations")" lanes_lost "$(<"$group/lanes_lost")"
}

requests_done() {
	local stat

	read -ra stat <"/sys/block/${disk#/dev/}/stat"
	requests=$((stat[0] + stat[4]))
}

# A wait is the initiator's if that is the first module on its stack.
initiator_waits() {
	gawk '/contention_begin:|spin_wait:/ { seen = 0 }
		!seen && /\]$/ {
			seen = 1
			waits += /\[(ib_mpath|ib_srp\]|ib_iser\]|libiscsi|scsi_mod|dm_|nvme_)/
		}
		END { print waits + 0 }' $tracing/trace
}

contend() {
	local requests before began

	attach "$1"
	tune_queues
	load_start "$disk" "${random[@]}" --bs=4k --iodepth=32 --numjobs=2 --cpus_allowed=0,1 \
		--cpus_allowed_policy=split
	echo >$tracing/trace
	requests_done
	before=$requests began=$EPOCHREALTIME
	echo 1 >$tracing/tracing_on
	nap 4
	echo 0 >$tracing/tracing_on
	requests_done
	requests=$((requests - before)) began=$((${EPOCHREALTIME/./} - ${began/./}))
	load_stop
	sample "$1" '4 KiB, depth 32 on each of two CPUs' iops "$(calc "$requests * 1e6 / $began")" \
		waits_per_1000 "$(calc "$(initiator_waits) * 1000 / $requests")"
}

measure_contention() {
	local contender round

	echo 1 | tee $tracing/options/{stacktrace,sym-offset} >/dev/null
	echo 16384 >$tracing/buffer_size_kb
	echo 0 >$tracing/tracing_on
	# The tracepoint misses a spinlock's first waiter, and two CPUs have no second.
	echo 'p:spin_wait native_queued_spin_lock_slowpath' >$tracing/kprobe_events
	echo 1 | tee $tracing/events/{lock/contention_begin,kprobes/spin_wait}/enable >/dev/null
	for ((round = 0; round < repeats; round++)); do
		for contender in ib_mpath stock "$multipath"; do
			! wanted "$contender" || contend "$contender"
		done
	done
}

lab target "$protocol" 64
