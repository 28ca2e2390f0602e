# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# In the guest: where CPUs meet, with a job on each. It goes by wall time.

tracing=/sys/kernel/tracing
cpus=$(nproc)
# In all, no more than one stock path takes. Requeueing would add to its waits.
depth=$((64 / cpus))
load="4 KiB, depth $depth on each of $cpus CPUs"
warm_seconds=4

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

# start CONTENDER [OUR-SETTING]...: returns once the load is warm.
start() {
	case $1/$protocol in
	ib_mpath/*) attach_calm "$@" ;;
	*/srp) attach_calm "$1" "ch_count=$cpus" ;;
	*) attach_calm "$1" ;;
	esac
	load_start "$disk" --name=load --time_based --runtime=1h --rw=randrw --norandommap \
		--gtod_reduce=1 --bs=4k --iodepth=$depth --numjobs="$cpus" \
		--cpus_allowed=0-$((cpus - 1)) --cpus_allowed_policy=split
	# ib_mpath adds lanes for CPUs that stay busy.
	nap $warm_seconds
	[[ $1 != ib_mpath ]] || poll 'is settled 1' || die "the lanes did not settle"
}

# stop CONTENDER
stop() {
	load_stop
	[[ $1 != ib_mpath ]] || is lanes_lost 0 || die "a lane was lost"
}

contend() {
	local requests before began count

	start "$1"
	fabric_count qps 'ini.*'
	echo >$tracing/trace
	requests_done
	before=$requests began=${EPOCHREALTIME/./}
	echo 1 >$tracing/tracing_on
	nap 4
	echo 0 >$tracing/tracing_on
	requests_done
	requests=$((requests - before)) began=$((${EPOCHREALTIME/./} - began))
	stop "$1"
	! grep -q '^overrun: [1-9]' $tracing/per_cpu/cpu*/stats || die "the trace lost some waits"
	sample "$1" "$load" connections "$count" iops "$(calc "$requests * 1e6 / $began")" \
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
	echo 0 >$tracing/events/enable
}

# It comes last, since meter/sharing.c slows the guest from its first window on.
measure_sharing() {
	local contender moves writes lines

	share_symbols
	for contender in ib_mpath stock; do
		wanted $contender || continue
		start $contender probe_ms=200 stall_ms=2000 replay_ms=15000
		mark _
		poll '[[ -e /share/window ]]' || die "the plugin's window did not end"
		stop $contender
		read -r moves writes lines _ </share/window
		sample $contender "$load" shared_lines "$lines" shared_writes "$writes" line_moves "$moves"
		printf '\n%s, %s\n%9s %9s %6s\n' $contender "$load" moves writes lines >>/share/sharing
		sort -rg /share/window >>/share/sharing
		rm /share/window
	done
}

start_deep_target
