# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: with no lane left I/O waits, resumes or fails; disconnect and rmmod finish on a dead fabric
# vm: --icount
# protocols: iser srp

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 32
disk=$(lab connect "$protocol" "${slow_links[@]}")
fabric rate leaf0 25
mixed_load_start "$disk"

strike blackhole leaf1
wait_for no_lane_works
assert 'is redundancy none'
fabric restore leaf1
await_group three_spines
await_traffic

fabric remove initiator
wait_for no_lane_works
wait_for has_note no-port
noted no-port 'no (InfiniBand|RDMA) port'
bring_back initiator
await_group three_spines
await_traffic
load_stop
counters_are "$any" 6 "$some" 0

echo 2 >"$group/no_path_timeout"
fabric blackhole leaf1
assert_fails letter_at "$disk" 0 iflag=direct &>/dev/null
assert '! is failures 0'

echo forever >"$group/no_path_timeout"
write_block "$disk" 0 A 2>/dev/null &
wait_for "[[ \$(</sys/block/${disk#/dev/}/inflight) == *' 1' ]]"
echo 1 >"$group/delete"
assert_fails wait $!

# Unloading, with lanes that do not yet know that they are dead.
fabric restore leaf1
lab connect "$protocol" >/dev/null
udevadm settle
fabric blackhole leaf1
unload_product
assert 'qps_are 0 "$any"'
