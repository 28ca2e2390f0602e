# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a CPU that leaves its CQs unpolled for longer than every timer costs no migration and no lane
# vm: --cpus 2 --module tools/testing/selftests/modules/stall
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

tracing=/sys/kernel/tracing

lab target "$protocol" 16
disk=$(lab connect "$protocol" lanes=4)
await_group 'all_lanes armed 4'
configure replay_ms=400
modprobe stall
taskset -p 1 "$(pgrep -x "ib_mpath/$protocol")" >/dev/null
mountpoint -q $tracing || mount -t tracefs none $tracing
fabric rate leaf0 10
light_load_start "$disk"

echo 1 >$tracing/events/ib_mpath/mpath_lane_state/enable
# The target has CQs there too, and LIO hangs up after 3 s without a write's data.
taskset 2 bash -c 'echo 2500 >/sys/module/stall/parameters/ms'
assert '[[ $(<$tracing/trace) == *suspect* ]]' "a lane went silent"
await_traffic
load_stop
counters_are 0 0 0 0
