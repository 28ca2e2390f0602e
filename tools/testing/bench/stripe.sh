# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# In the guest: throughput on rate-limited links.

mbit=200
deep=(--bs=64k --iodepth=32)
single=(--bs=4m --iodepth=1)

# Sets sectors to what the disks have read and written.
count_sectors() {
	local each stat

	sectors=0
	for each; do
		read -ra stat <"/sys/block/${each##*/}/stat"
		sectors=$((sectors + stat[2] + stat[6]))
	done
}

# rate read|write FIO-OPTION...: prints the disk's MB/s in the load's second second, which
# leaves out the filling and emptying of its queue. Then the crowd's, if there is one.
rate() {
	local sectors ours theirs began scale

	load_start "$disk" --name=load --rw="$1" "${@:2}" --time_based --runtime=1h
	nap 1
	count_sectors "$disk" && ours=$sectors
	count_sectors ${crowd:+"$crowd"} && theirs=$sectors
	began=$EPOCHREALTIME
	nap 1
	count_sectors "$disk" && ours=$((sectors - ours))
	count_sectors ${crowd:+"$crowd"} && theirs=$((sectors - theirs))
	scale="512e-6 / ($EPOCHREALTIME - $began)"
	load_stop
	calc "$ours * $scale ${crowd:+, $theirs * $scale}"
}

# ratio INITIATOR LOAD MEASURED BASE
ratio() {
	sample "$1" "$2" mb_s "$3" ratio "$(calc "$3 / $4")"
}

# best INITIATOR read|write FIO-OPTION...: MB/s; for dm-multipath, with its best selector.
best() {
	local selector

	[[ $1 != ib_mpath ]] || { rate "${@:2}"; return; }
	for selector in service-time queue-length round-robin; do
		use_selector $selector
		rate "${@:2}"
	done | sort -g | tail -n 1
}

limit() {
	local switch

	for switch in "${@:2}"; do
		fabric rate "$switch" "$1"
	done
}

# Sets one to what a single lane reads on a single link. Its writes are no faster.
measure_one() {
	attach ib_mpath lanes=1 "$@"
	one=$(rate read "${deep[@]}")
}

# The crowd reads on one path, through the other initiator; read-only, multipathd ignores it.
# What is left of the links is what the crowd did not get meanwhile.
measure_crowded() {
	local crowd pid ours theirs how=(--stock)

	[[ $1 == ib_mpath ]] || how=(lanes=1 readonly=on)
	crowd=$(lab connect "$protocol" "${how[@]}")
	"${fio[@]}" --filename="$crowd" --name=crowd --rw=read "${deep[@]}" --time_based \
		--runtime=1h --output=/dev/null &
	pid=$!
	read -r ours theirs <<<"$(best "$1" read "${deep[@]}")"
	kill $pid
	wait $pid || true
	ratio "$1" 'reads, one spine crowded' "$ours" "$(calc "3 * $one - $theirs")"
}

measure_spines() {
	local initiator way

	limit $mbit spine{0,1,2}
	measure_one
	for initiator in ib_mpath dm-multipath; do
		wanted $initiator || continue
		attach "$initiator"
		for way in read write; do
			ratio "$initiator" "${way}s, depth 32" "$(best "$initiator" $way "${deep[@]}")" \
				"$one"
			ratio "$initiator" "4 MiB ${way}s, depth 1" \
				"$(best "$initiator" $way "${single[@]}")" "$one"
		done
		limit $((mbit / 4)) spine1
		for way in read write; do
			ratio "$initiator" "${way}s, one spine at a quarter" \
				"$(best "$initiator" $way "${deep[@]}")" "$(calc "2.25 * $one")"
		done
		limit $mbit spine1
		measure_crowded "$initiator"
	done
}

measure_ports() {
	local initiator way

	limit $mbit sw{0,1}
	measure_one ports=ini0:1
	for initiator in ib_mpath dm-multipath; do
		wanted $initiator || continue
		attach "$initiator"
		for way in read write; do
			ratio "$initiator" "${way}s, depth 32" "$(best "$initiator" $way "${deep[@]}")" \
				"$one"
		done
	done
}

lab target "$protocol" 64
