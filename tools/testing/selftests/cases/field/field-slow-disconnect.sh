# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: failover does not wait for a connection manager that takes hours to give up
# vm: --topology dual-rail --lmc 0 --icount --mutate tools/testing/selftests/mutations/patient-cm.sed
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 16
disk=$(lab connect "$protocol" "${slow_links[@]}" policy=round-robin)
configure fence_timeout=3600
fabric rate sw0 50
fabric rate sw1 50
light_load_start "$disk"
await_traffic sw1

note_counters
strike blackhole initiator1
wait_for rose replays
await_traffic sw0
load_stop
counters_are 0 1 "$some" 0
echo 1 >"$group/delete"
