# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# In the guest: a long load with no fault.

random=(--name=load --time_based --runtime=1h --rw=randrw --norandommap --gtod_reduce=1)

measure_saturation() {
	attach ib_mpath
	load_start "$disk" "${random[@]}" --bsrange=4k-1m --iodepth=128
	nap 15
	load_stop
	sample ib_mpath '15 s of 4 KiB to 1 MiB, depth 128' replays "$(<"$group/replays")" \
		migrations "$(<"$group/migrations")" lanes_lost "$(<"$group/lanes_lost")"
}

lab target "$protocol" 64
