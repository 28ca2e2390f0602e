# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: I/O and migration go on without the SM; it returns with other LIDs and routes, then other LMCs
# vm: --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/change.sh
. "$SELFTESTS/lib/change.sh"

lid=/sys/class/infiniband/tgt0/ports/1/lid

connect_and_load
await_truth three_spines

lab sm stop
survives spine1
counters_are "$some" 0 0 0
fabric restore spine1

old=$(<$lid)
note_counters
lab sm start --renumber scatter_ports=7
assert "[[ $(<$lid) != $old ]]" "the target's LID"
await_truth 'all_lanes armed && ! has_note .' ini0 tgt0
assert 'rose lanes_lost && rose replays && rose proofs' "commands were caught on the old LIDs"

# The lower LIDs stay, and with them perhaps a lane whose alternate has gone.
lab sm stop
lab sm start --lmc 1
await_truth 'all_lanes armed && ! has_note .' ini0 tgt0

# Logins that die under it can keep LIO waiting until it has closed the dead sessions.
[[ $protocol == srp ]] || configure fence_timeout=1
lab sm stop
lab sm start --lmc 3
await_truth 'three_spines && ! has_note .'

load_stop
counters_are "$some" "$some" "$some" 0
await_no_dead_channel
