# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a drained adapter, at either end, can be removed without a lane being lost
# vm: --topology dual-rail --lmc 0 --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 16
disk=$(lab connect "$protocol" "${slow_links[@]}")
fabric rate sw0 40
fabric rate sw1 40
light_load_start "$disk"
await_spread 2 2 2

# SM and SA are on sw0, so the other rail can go.
guid=$(</sys/class/infiniband/tgt1/node_guid)
ibmpath drain "0x${guid//:/}"
await_spread 2 2 1
await_no_dead_channel
fabric remove target1
await_traffic

ibmpath drain ini1
await_spread 1 1 1
assert_fails ibmpath drain ini0
fabric remove initiator1
await_traffic

bring_back initiator1
bring_back target1
ibmpath undrain ini1
ibmpath undrain "0x${guid//:/}"
await_spread 2 2 2
await_traffic sw1
load_stop
counters_are 0 0 0 0
