# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: without routes the status says unverified; without the SA, lanes still migrate and re-arm
# vm: --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 32
disk=$(lab connect "$protocol" "${slow_links[@]}" trace_routes=off)
assert_eq "$(status '[.redundancy, ([.lanes[].primary | .traced, .switches] | unique)]')" \
	'["unverified",[false,[]]]'
assert_eq "$(status '[.lanes[].primary] | [(map(.slid), map(.dlid)) | unique | length]')" '[4,4]'
noted tracing-off 'not traced'
moves_data "$disk"
echo on >"$group/trace_routes"
await_group three_spines

lab sm stop
echo 1 >"$group/rescan"
await_group 'has_note .'
noted stale 'the SA does not answer'

fabric rate leaf0 25
mixed_load_start "$disk"
strike blackhole spine1
wait_for is migrations 1
await_group 'all_lanes armed 2'
load_stop
counters_are 1 0 0 0
