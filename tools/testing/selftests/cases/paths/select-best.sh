# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: on a tree of 32 hosts, under three routing engines, brute force finds no better lanes
# vm: --icount --topology fat-tree-8 --initiator initiator --initiator host13 --target target --target host14 --target host22
# kernels: 6.12
# protocols: (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"
# shellcheck source=tools/testing/guest/lib/selection.sh
. /opt/test/lib/selection.sh

lab target "$protocol" 16
compare_engines minhop updn dfsssp

# The audit can fail: on too few lanes, on missing alternates and on missing routes.
list_ways
echo "${ways[tgt0]# },ports=ini0,lanes=1" >"$add_target"
await_group 'all_lanes armed 1'
assert_refused 'too few' lab audit ini0 tgt0
configure lanes=4 apm=off
await_group 'all_lanes none 4'
assert_refused 'the lanes score' lab audit ini0 tgt0
configure trace_routes=off
await_group 'is redundancy unverified'
assert_refused 'the way there is 0x' lab audit
