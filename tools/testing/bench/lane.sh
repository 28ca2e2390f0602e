# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# In the guest: the longest that a request takes when a lane dies silently, with
# its adapter or RoCE link, and cannot migrate.

region_mib=1024 regions=0

# fio writes no block twice in a pass, and each run has a region of its own. So no
# write meets a hold, not even one that outlived an earlier group.
start() {
	truncate -s 0 /run/lab/disk
	truncate -s $((32 * region_mib))M /run/lab/disk
	load_start "$disk" --name=load --time_based --runtime=1h "--rw=rand${1%s}" --bs=4k \
		--iodepth=32 --offset=$((regions++ * region_mib))m --size=${region_mib}m
}

# measure INITIATOR reads|writes VICTIM [FENCE]
measure() {
	local load="4 KiB $2, depth 32${4:+, fence=$4}"

	wanted "$1" && picked "$load" || return 0
	restart_sm "$1"
	attach "$1" ${4:+"fence=$4"}
	start "$2"
	finish
	sample "$1" "$load" calm_ms "$(load_longest)"

	start "$2"
	strike blackhole "$3"
	if [[ $1 == ib_mpath ]]; then
		poll '! is replays 0' || die "no command was replayed"
		[[ $2 == reads ]] || ! is holds 0 || die "no write was in doubt"
	fi
	finish
	[[ $1 != ib_mpath ]] || sample "$1" "$load" replays "$(<"$group/replays")"
	jq -e ".jobs[0].write.io_bytes < $((region_mib << 20))" /tmp/load.json >/dev/null ||
		die "the load wrapped round"
	sample "$1" "$load" stall_ms "$(load_longest)"
	fabric restore "$3"
}

# measure_all VICTIM FENCE...
measure_all() {
	local fence

	measure ib_mpath reads "$1"
	for fence in "${@:2}"; do
		measure ib_mpath writes "$1" "$fence"
	done
	measure "$multipath" reads "$1"
	measure "$multipath" writes "$1"
}

start_target $((32 * region_mib))
