# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a reboot finishes on a dead fabric, with I/O parked for ever and writes withheld
# vm: --topology two-switch --lmc 0 --icount --timeout 300
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 16
disk=$(lab connect "$protocol" "${slow_links[@]}" no_path_timeout=forever)
configure fence_timeout=3600
assert_eq "$(<"/sys/block/${disk#/dev/}/queue/write_cache")" 'write back' "sd will want a flush"
fabric rate initiator 50
load_start "$disk" --name=load --rw=randrw --bs=16k --iodepth=16 --time_based --runtime=1h

strike blackhole target
wait_for 'no_lane_works && ! is holds 0'
read -r reads writes <"/sys/block/${disk#/dev/}/inflight"
assert "((reads + writes == 16)) && is failures 0" "the load is parked"
lab reboot
