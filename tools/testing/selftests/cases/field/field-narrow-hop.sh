# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a RoCE link that passes only small packets is set aside, from the start or later
# vm: --roce --icount
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# narrow add|delete: a hop of link1 loses what is longer than 1600 bytes, and tells nobody.
narrow() {
	local end

	for end in ini1 tgt1; do
		tc qdisc "$1" dev $end-eth parent 2:1 handle 3: tbf rate 1gbit burst 1600 limit 1m
	done
}

set_aside() {
	await_group 'has_note "narrow ini1" && spread 2 1 1'
	await_traffic link0
}

lab target "$protocol" 16
for family in '' --ipv6; do
	narrow add
	disk=$(lab connect "$protocol" $family "${slow_links[@]}" policy=round-robin lanes=2)
	fabric rate link0 25
	light_load_start "$disk"
	set_aside
	noted narrow 'only small packets'
	counters_are 0 0 0 0

	narrow delete
	echo 1 >"$group/rescan"
	await_spread 2 2 2
	await_traffic link1

	narrow add
	set_aside
	assert 'logged "lost from ini1.*only small packets"'
	echo 1 >"$group/rescan"
	set_aside
	load_stop
	counters_are 0 1 "$some" 0
	narrow delete
	lab disconnect
done
