# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: with two ports at LMC 0, lanes survive a pulled cable and a dead switch
# vm: --topology two-switch --lmc 0 --icount

# shellcheck source=tools/testing/selftests/mpath.sh
. "$SELFTESTS/mpath.sh"

full="$all_armed"' and .redundancy == "full" and (.lanes | length) == 2'

lab target srp 32
disk=$(lab connect srp "${slow_links[@]}")
await_status "$full"' and ([.single_points[].kind] | unique) == ["adapter"]'
fabric rate initiator 50
mixed_load_start "$disk"

fabric cut initiator:2
await_status '.redundancy == "partial" and any(.notes[]; .code == "port-down")'
assert 'logged "migrated from .*: its port is down"'
fabric restore initiator:2
await_status "$full"

await_traffic sw1
strike blackhole sw1
await_status '.redundancy == "none" and any(.single_points[]; .description == "sw0")'
await_traffic sw0
fabric restore sw1
await_status "$full"

load_stop
counters_are "$some" 0 0 0
