# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: on 648 hosts, the queries and bytes for the first target and for each further one
# vm: --icount --topology fat-tree-36 --target target --target host200 --target host400
# kernels: 6.12
# protocols: (srp)

# shellcheck source=tools/testing/selftests/lib/sa.sh
. "$SELFTESTS/lib/sa.sh"

lab target srp 32
n=0 most=10 queries=0 bytes=0
for endpoint in $(lab endpoints srp); do
	add_group $((n + 1)) "$endpoint"
	group=${group%0}$n await_group 'all_lanes armed && ! has_note "stale|untraced"'
	wait_for sa_port_is 'traps sm'
	cost=$(($(<$sa/queries) - queries))
	echo "target $n: $cost queries, $(($(<$sa/bytes) - bytes)) bytes"
	assert "((cost <= $most))"
	n=$((n + 1)) most=4 queries=$(<$sa/queries) bytes=$(<$sa/bytes)
done
assert_eq $n 3 targets
