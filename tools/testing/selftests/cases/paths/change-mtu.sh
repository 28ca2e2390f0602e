# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: a small MTU on the way back alone; then three spines with three MTUs, each of which dies
# vm: --icount --lmc 0 --target host1
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/change.sh
. "$SELFTESTS/lib/change.sh"

declare -A mtus=([spine0]=4096 [spine1]=4096 [spine2]=4096)

# Each lane's QP has the greatest MTU that its primary and its alternate carry, both ways.
mtus_fit() {
	local lanes others lane found spine least lids

	read_lanes
	for lane in "${lanes[@]}"; do
		distinct ' (spine.)$' "$lane"/{primary,alternate} || return 1
		least=4096
		for spine in "${found[@]}"; do
			((mtus[$spine] >= least)) || least=${mtus[$spine]}
		done
		distinct '^[sd]lid (.*)' "$lane/primary" || return 1
		lids=${found[*]}
		[[ $(</proc/softib/paths) == *"primary $lids 0 ffff $least"* ]] || return 1
	done
}

# set_mtu SPINE BYTES
set_mtu() {
	fabric mtu "$@"
	mtus[$1]=$2
}

connect_and_load
await_truth 'all_lanes none 1 && mtus_fit'
distinct ' (spine.)$' "$group"/lane[0-9]*/primary
assert_eq ${#found[@]} 2 "spines there and back"
there=${found[0]} back=${found[1]}

# The SA's record has the MTU of the way there.
lab sm stop
set_mtu "$back" 1024
lab sm start
await_truth 'all_lanes none 1 && mtus_fit'
distinct ' (spine.)$' "$group"/lane[0-9]*/primary
assert_eq "${found[*]}" "$there $back" "spines there and back"

lab sm stop
set_mtu "$there" 2048
# A sweep during a failure would move a migrated lane to a smaller MTU, and so cost the lane.
lab sm start --lmc 2 sweep_interval=0
await_truth 'three_spines && mtus_fit' ini0 tgt0
for spine in spine{0,1,2}; do
	survives "$spine"
	fabric restore "$spine"
	await_truth 'three_spines && mtus_fit'
done

load_stop
counters_are "$some" "$any" "$any" 0
