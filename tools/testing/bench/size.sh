# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# In the guest: memory, the time to connect, and the cost of idling. The guest holds both ends,
# so memory is split by disconnecting on a dead fabric: the initiator's goes, and the target's stays.

class=/sys/class/ib_mpath

# Sets used, in KiB, once deferred frees have happened and the caches are empty.
weigh() {
	local cache

	nap 30
	echo 3 >/proc/sys/vm/drop_caches
	for cache in /sys/kernel/slab/*/shrink; do
		echo 1 >"$cache"
	done
	used=$(awk '$1 == "managed" { n += $2 } $1 == "count:" || $1 == "pages" && $2 == "free" { n -= $NF }
		END { print 4 * n }' /proc/zoneinfo)
}

# add_groups N SETTINGS: the target takes each for another initiator.
add_groups() {
	local endpoint n

	endpoint=$(lab endpoints "$protocol")
	for ((n = 1; n <= $1; n++)); do
		case $protocol in
		srp) echo "$endpoint,initiator_ext=$n,group=g$n,duplicates=allow,ports=ini0,$2" ;;
		iser) echo "${endpoint/lab:initiator/lab:i$n},group=g$n,duplicates=allow,ports=ini0,$2" ;;
		esac >"$class/$protocol/add_target"
	done
}

all_settled() {
	local each settled disks=(/sys/block/sd*)

	((${#disks[@]} == $1)) || return 1
	for each in "$class"/group*; do
		read -r settled <"$each/settled" && ((settled)) || return 1
	done
}

# poll would sleep for up to a second.
await_disks() {
	local deadline=$((SECONDS + 600))

	until all_settled "$1"; do
		((SECONDS < deadline)) || die "$1 disks did not come"
		nap 0.05
	done
}

# split COMMAND...: sets initiator and target to the KiB that its connections take.
split() {
	local used idle connected

	weigh && idle=$used
	"$@"
	weigh && connected=$used
	fabric blackhole target
	lab disconnect
	weigh
	initiator=$((connected - used)) target=$((used - idle))
	fabric restore target
	lab target stop
	lab target "$protocol"
}

# Sets paths to the number of its lanes.
connect_ib_mpath() {
	local lanes

	attach ib_mpath
	lanes=("$group"/lane[0-9]*)
	paths=${#lanes[@]}
}

# With as many channels or sessions as there are paths, and their default depth.
connect_stock() {
	local n sessions

	if [[ $protocol == srp ]]; then
		attach stock "ch_count=$paths"
		return
	fi
	attach stock
	sessions=(/sys/class/iscsi_session/*)
	for ((n = 1; n < paths; n++)); do
		iscsiadm -m session -r "${sessions[0]##*session}" -o new >/dev/null
	done
	await_disks "$paths"
}

# connect_and_load CONTENDER: with weigh's own, the rest is 45 s.
connect_and_load() {
	local disks

	"connect_$1"
	disks=(/dev/sd*)
	"${fio[@]}" --filename="$(IFS=:; echo "${disks[*]}")" --output=/dev/null --rw=randrw --iodepth=512 \
		--norandommap --time_based --name=small --bs=4k --runtime=200ms \
		--name=large --stonewall --bs=1m --iodepth=128 --runtime=200ms
	nap 15
}

measure_memory() {
	local round contender initiator target paths

	# What is allocated only once.
	fill_disk
	split connect_and_load ib_mpath
	split connect_and_load stock
	for ((round = 0; round < repeats; round++)); do
		for contender in ib_mpath stock; do
			wanted $contender || continue
			split connect_$contender
			sample $contender "a new disk with $paths paths" \
				initiator_kib "$initiator" target_kib "$target"
			split connect_and_load $contender
			sample $contender "a disk with $paths paths, idle after a load" \
				initiator_kib "$initiator" target_kib "$target"
		done
	done
}

# scale NAME LOAD UNITS GROUPS
scale() {
	local used idle began

	weigh && idle=$used
	began=$EPOCHREALTIME
	add_groups "$4" lanes=2
	await_disks "$3"
	began=$((${EPOCHREALTIME/./} - ${began/./}))
	weigh
	sample "$1" "$2" ms_each "$(calc "$began / 1000 / $3")" kib_each $(((used - idle) / $3))
	lab disconnect
}

# add_luns FIRST LAST: a process for each link would take most of the time.
add_luns() {
	perl -e 'my ($lio, $first, $last) = @ARGV;
		sub put { open my $file, ">", $_[0] or die "$_[0]: $!"; print $file $_[1]; close $file or die }
		mkdir "$lio/core/fileio_1";
		for my $n ($first .. $last) {
			my $store = "$lio/core/fileio_1/disk$n";
			put "/run/lab/disk$n", "\0" x 4096;
			mkdir $store;
			put "$store/control", "fd_dev_name=/run/lab/disk$n,fd_dev_size=4096";
			put "$store/wwn/vpd_unit_serial", sprintf "%08x", $n;
			put "$store/enable", 1;
			for my $tpg (glob "$lio/srpt/*:*/tpgt_1 $lio/iscsi/*/tpgt_1") {
				mkdir "$tpg/lun/lun_$n";
				symlink $store, "$tpg/lun/lun_$n/disk" or die $!;
				for my $acl (glob "$tpg/acls/*") {
					mkdir "$acl/lun_$n";
					symlink "$tpg/lun/lun_$n", "$acl/lun_$n/disk" or die $!;
				}
			}
		}' "$lio" "$@"
}

measure_scale() {
	scale few 'targets, 10 and 100' 10 10
	scale many 'targets, 10 and 100' 100 100
	add_luns 1 24
	scale few 'LUNs, 25 and 250' 25 1
	add_luns 25 249
	scale many 'LUNs, 25 and 250' 250 1
}

# Sets cpu_ns and switches, to the whole guest's since it booted.
count_work() {
	cpu_ns=$(awk '{ printf "%.0f", ($1 - $2) * 1e9 }' /proc/uptime)
	switches=$(awk '$1 == "ctxt" { print $2 }' /proc/stat)
}

# The target's part is counted too, since it shares the guest.
measure_idle() {
	local seconds=60 cpu_ns switches before

	add_groups 100 lanes=auto
	await_disks 100
	nap 60
	count_work && before=("$cpu_ns" "$switches")
	nap $seconds
	count_work
	sample ib_mpath '100 groups' cpu_percent "$(calc "($cpu_ns - ${before[0]}) / 1e7 / $seconds")" \
		switches_s $(((switches - before[1]) / seconds))
}

# Its programs would take most of the time and the memory.
udevadm control --exit
lab target "$protocol" 16
