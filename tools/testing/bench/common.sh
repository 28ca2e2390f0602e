# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# In the guest: what bench/run puts before every benchmark, once it has set its options.
set -eu -o pipefail
shopt -s nullglob
# shellcheck source=tools/testing/guest/lib/common.sh
. /opt/test/lib/common.sh
# shellcheck source=tools/testing/guest/lib/load.sh
. /opt/test/lib/load.sh

lio=/sys/kernel/config/target

# The contenders are ib_mpath, stock, which has one path, and this one.
multipath=dm-multipath
[[ $protocol != nvme ]] || multipath=native-multipath
selectors=(service-time queue-length round-robin)
[[ $protocol != nvme ]] || selectors=(numa round-robin)

wanted() {
	[[ " $initiators " == *" ${1/#native/dm} "* && $protocol/$1 != nvme/ib_mpath ]]
}

# picked LOAD
picked() {
	[[ $1 =~ $load_pattern ]]
}

calc() {
	awk "BEGIN { print $1 }"
}

# Every contender's queues get the settings that cost least.
tune_queues() {
	local queue

	for queue in /sys/block/{sd,dm-,nvme}*/queue; do
		[[ ! -e $queue/scheduler ]] || echo none >"$queue/scheduler"
		echo 0 >"$queue/add_random"
		echo 2 >"$queue/nomerges"
		[[ ! -e $queue/wbt_lat_usec ]] || echo 0 >"$queue/wbt_lat_usec"
	done
}

# start_target MIB: tgt if the benchmark's name says so, or else the kernel's.
start_target() {
	if [[ $name == *tgt* ]]; then lab target iser --tgt "$1"; else lab target "$protocol" "$1"; fi
}

# The disk is sparse, and a hole would cost the target less to read and more to write.
fill_disk() {
	dd if=/dev/zero of=/run/lab/disk bs="$(stat -c %s /run/lab/disk)" count=1 conv=notrunc status=none
}

# LIO's iSER grants as many commands as ib_isert posts receives.
start_deep_target() {
	lab target "$protocol" 64
	fill_disk
	[[ $protocol != iser ]] ||
		echo 128 | tee "$lio"/iscsi/*/tpgt_1/attrib/default_cmdsn_depth >/dev/null
}

# Every module must have its place before a plugin learns of them.
share_symbols() {
	modprobe -a ib_iser dm_multipath dm_{service_time,queue_length,round_robin}
	attach stock
	lab disconnect
	cat /proc/kallsyms >/share/symbols.new
	mv /share/symbols.new /share/symbols
	uname >/dev/null
}

# mark VARIABLE: a marker for the plugin. Sets it to softib's counts of that instant.
mark() {
	local file=/proc/softib/work

	[[ -z $roce ]] || file=/proc/execdomains
	read -rd '' "$1" <$file || true
}

# attach CONTENDER [TUNABLE=VALUE]...: sets disk.
attach() {
	local -A flags=([stock]=--stock [dm-multipath]=--stock-dm)

	lab disconnect
	# shellcheck disable=SC2086 # one flag or none
	disk=$(lab connect "$protocol" ${flags[$1]-} "${@:2}")
	udevadm settle
}

# attach_patient [SETTING=VALUE]...: with no other path to turn to, the stock initiator does best
# to wait for its own and not to fail I/O.
# shellcheck disable=SC2120
attach_patient() {
	case $protocol in
	iser) attach stock node.session.timeo.replacement_timeout=120 "$@" ;;
	srp)
		attach stock "$@"
		echo 15 | tee /sys/class/srp_remote_ports/*/fast_io_fail_tmo >/dev/null
		;;
	*) attach stock ;;
	esac
}

# attach_calm CONTENDER [SETTING=VALUE]...: where no fault comes, a peer should not take a slow guest
# for one. Its queue is the deepest that the target grants.
attach_calm() {
	case $1/$protocol in
	ib_mpath/*) attach "$@" ;;
	*/iser)
		# cmds_max is a power of two, and 15 of them are not for SCSI.
		attach "$@" 'node.conn[0].timeo.noop_out_interval=0' \
			node.session.{cmds_max=256,queue_depth=128}
		;;
	*/srp) attach "$@" tl_retry_count=7 queue_size=128 max_cmd_per_lun=128 ;;
	*/nvme)
		echo 60 | tee /sys/module/nvme_core/parameters/{io,admin}_timeout >/dev/null
		attach "$@" keep_alive_tmo=60 queue_size=256
		;;
	esac
	tune_queues
}

# restart_sm CONTENDER: with the routes as they were, and the settings that suit it.
restart_sm() {
	[[ -z $roce ]] || return 0
	lab disconnect
	lab sm stop
	if [[ $1 == ib_mpath ]]; then lab sm start; else lab sm start --tuned; fi
}

# use_selector NAME: how the multipath contender chooses among its paths.
use_selector() {
	local table

	if [[ $protocol == nvme ]]; then
		echo "$1" | tee /sys/class/nvme-subsystem/*/iopolicy >/dev/null
		return
	fi
	modprobe "dm_${1//-/_}"
	table=$(dmsetup table)
	awk -v selector="$1" '{
		for (i = 5; i <= NF; i++)
			if ($i ~ /^[0-9]+:[0-9]+$/)
				paths = paths " " $i
		print $2, $3, "multipath 1 queue_if_no_path 0 1 1", selector, 0, split(paths, each), 0 paths
	}' <<<"$table" | dmsetup reload "${table%%:*}"
	dmsetup resume "${table%%:*}"
}

# busiest SWITCH...: sets victim to the one that carries the most.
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

# fio waits for its last requests, so whatever the fault held up is counted.
finish() {
	await_traffic
	load_stop
}

# sample CONTENDER LOAD METRIC VALUE [METRIC VALUE]...: for report.py.
sample() {
	local contender=$1 load=$2

	shift 2
	while (($#)); do
		printf '%s\t%s\t%s\t%s\n' "$contender" "$load" "$1" "$2"
		shift 2
	done
}
