# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: lanes follow a reroute round a lost spine, its unannounced return, and a standby SM
# vm: --icount --sm leaf0 --sm leaf1
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/change.sh
. "$SELFTESTS/lib/change.sh"

sm_lid=/sys/class/infiniband/ini0/ports/1/sm_lid

connect_and_load
await_truth three_spines

fabric cut spine2
await_truth 'armed_without spine2 && ! has_note .' ini0 tgt0

# Every path answers before and after, and no port of the host has an event: only a trap tells.
fabric restore spine2
await_truth three_spines ini0 tgt0

lab sm standby scatter_ports=7
old=$(<$sm_lid)
take_picture
lab sm failover
assert "[[ $(<$sm_lid) != $old ]]" "the SM's LID"
await_truth 'all_lanes armed && ! has_note .' ini0 tgt0
assert_outdated

load_stop
# The SM may reroute before any lane has to migrate.
counters_are "$any" 0 0 0
