# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a P_Key goes and returns, at its index and at another, and the path never leaves its partition
# vm: --topology one-switch --lmc 0 --icount
# kernels: 6.12
# protocols: (srp)

# shellcheck source=tools/testing/selftests/lib/change.sh
. "$SELFTESTS/lib/change.sh"

open='Default=0x7fff : ALL=full'
host=$(</sys/class/infiniband/ini0/ports/1/gids/0) target=$(</sys/class/infiniband/tgt0/ports/1/gids/0)
host=0x$(tr -d : <<<"${host:20}") target=0x$(tr -d : <<<"${target:20}")

# Sets index to that of the storage partition in the host's table.
find_index() {
	index=$(grep -l 0x8042 /sys/class/infiniband/ini0/ports/1/pkeys/*)
}

leaves() {
	lab sm partitions "$open" "storage=0x0042 : $target=full"
	wait_for 'no_lane_works && has_note "not in partition 0x0042"'
	noted no-path 'not in partition 0x0042'
	assert_fails grep -q '^ini.* ffff ' /proc/softib/paths
}

# returns [,FLAG]
returns() {
	lab sm partitions "$open" "storage=0x0042${1-} : $target=full, $host=full"
	await_group 'all_lanes none 1 && qps_have 0 8042'
	await_traffic
}

lab sm partitions "$open" "storage=0x0042 : $target=full, $host=full"
lab target srp 16
printf -v options ,%s "${slow_links[@]}"
endpoint=$(lab endpoints srp)
echo "${endpoint/pkey=ffff/pkey=8042},ports=ini0,no_path_timeout=forever$options" >"$add_target"
await_disk
fabric rate tgt0 25
light_load_start "$disk"
find_index
first=$index

leaves
returns
find_index
assert_eq "$index" "$first" "the same index"

leaves
returns ,indx0
find_index
assert "[[ $index != $first ]]" "another index"
load_stop
counters_are 0 2 "$some" 0
