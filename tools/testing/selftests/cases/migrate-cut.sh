# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: spines are cut and the SM reroutes, on two CPUs; the status follows the new routes
# vm: --cpus 2

# shellcheck source=tools/testing/selftests/mpath.sh
. "$SELFTESTS/mpath.sh"

lab target srp 32
disk=$(lab connect srp failback_ms=100)
fabric rate leaf0 25
mixed_load_start "$disk"

for spine in spine1 spine2; do
	await_traffic "$spine"
	fabric cut "$spine"
	await_status "$spines_of $all_armed and .notes == [] and
		all(.lanes[] | .primary, .alternate | spines[]; . != \"$spine\")"
	await_traffic
	fabric restore "$spine"
	await_status "$on_three_spines"
done

load_stop
counters_are "$any" 0 0 0
assert 'logged "routes changed"'
