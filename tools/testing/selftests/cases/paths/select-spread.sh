# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: 22 hosts, nearly all with consecutive GUIDs, each choose 4 of 8 spines to one target, and load them evenly
# vm: --icount --topology fat-tree-16 --lmc 3 --initiator host2* --initiator host3*
# kernels: 6.12
# protocols: (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"
# shellcheck source=tools/testing/guest/lib/selection.sh
. /opt/test/lib/selection.sh

declare -A load=()
total=0

count_spines() {
	local lanes others lane found spine

	read_lanes
	for lane in "${lanes[@]}"; do
		distinct ' (spine.)$' "$lane/primary"
		for spine in "${found[@]}"; do
			load[$spine]=$((${load[$spine]-0} + 1)) total=$((total + 1))
		done
	done
}

lab target "$protocol" 16
each_pair count_spines
for spine in spine{0..7}; do
	echo "$spine ${load[$spine]-0}"
done

# Fair coins would give each spine 11 lanes, with a standard deviation of 2.3; hosts that
# chose alike, 22 or none.
assert_eq $total 88 "lanes, each on one spine"
for spine in spine{0..7}; do
	assert "((${load[$spine]-0} >= 4 && ${load[$spine]-0} <= 18))" "$spine"
done
