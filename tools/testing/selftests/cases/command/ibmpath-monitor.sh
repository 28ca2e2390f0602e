# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: ibmpath set, metrics, graph and --watch, the node-name map, and the uevent
# vm: --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# refused STATUS REGEX ARGUMENT...
refused() {
	local said status=0

	said=$(ibmpath "${@:3}" 2>&1) || status=$?
	assert_match "$status $said" "^$1 ibmpath: .*$2"
}

# has_line TEXT LINE
has_line() {
	[[ $'\n'$1$'\n' == *$'\n'"$2"$'\n'* ]] || fail "no line '$2' in:"$'\n'"$1"
}

announced() {
	[[ $(</tmp/events) == *REDUNDANCY=$1$'\n'REDUNDANCY_WAS=$2* ]]
}

udevadm monitor --kernel --property --subsystem-match=ib_mpath >/tmp/events &
wait_for '[[ -s /tmp/events ]]'
lab target "$protocol" 16
disk=$(lab connect "$protocol" "${slow_links[@]}")
wait_for announced partial none

refused 1 'lanes takes auto' set group0 policy=failover lanes=17
refused 1 'apm is given twice' set group0 apm=off policy=failover apm=on
refused 1 '"policy" is not NAME=VALUE' set group0 apm=off policy
refused 1 'no group' set group7 apm=off
assert 'is policy adaptive && is apm on'
ibmpath set group0 policy=round-robin no_path_timeout=forever
has_line "$(ibmpath set group0)" policy=round-robin
assert 'is no_path_timeout forever'

# A name from a file is no more to be trusted than a description.
map=(--node-name-map /tmp/map)
printf '\xef\xbb\xbf# rack 4\r\n\r\n 0X2C90200000004\t"top\\ \e[1m" # new\r\n' >/tmp/map
shown='top\x5c \x1b[1m' quoted='"top\\x5c \\x1b[1m"'
assert '[[ $(ibmpath status "${map[@]}") == *"leaf0 > $shown > leaf1"* ]]'
graph=$(ibmpath graph "${map[@]}")
has_line "$graph" $'\t"0x0002c90200000004" [label='"$quoted, shape=box];"
has_line "$graph" $'\t"0x0002c90200000001" [style=filled, fillcolor="#f6d5d0"];'
assert_eq "$(grep -c penwidth <<<"$graph") $(grep -c dashed <<<"$graph")" '12 12' edges
assert '[[ $graph != *\"0x0002c90200000004\"\ \[style* ]]' 'a spine is no single point'
printf '%s\n' '0x2c90200000004 upper # "lower"' '0x2c90200000004 "second"' >/tmp/plain
assert '[[ $(ibmpath status --node-name-map /tmp/plain) == *"leaf0 > upper > leaf1"* ]]'
for bad in '2c9 "a"' 'spine "a"' '0x2c9"a"'; do
	printf '0x01 "a"\n%s\n' "$bad" >/tmp/bad
	refused 1 '/tmp/bad:2: ' status --node-name-map /tmp/bad
done
refused 1 'cannot read' status --node-name-map /tmp/none

# The leaves carry all that the spines do, which is what the link lets through.
fabric rate leaf0:1 8
load_start "$disk" --name=load --rw=read --bs=16k --iodepth=6 --time_based --runtime=1h
read -r sample < <(ibmpath status --watch --json)
assert_eq "$(jq '(.switches | map({(.label): .bytes_per_second}) | add) as $by |
	([.groups[0].lanes[].bytes_per_second] | add) as $sum |
	$by.leaf0 == $sum and $by.spine0 + $by.spine1 + $by.spine2 == $sum and
	$sum > 800000 and $sum < 1200000' <<<"$sample")" true "$sample"
assert_match "$(head -n 9 < <(ibmpath status --watch))" 'switch +0\.[2-4] MB/s  spine1'
load_stop

ibmpath drain "${map[@]}" "$shown"
await_group 'armed_without spine1'
metrics=$(ibmpath metrics "${map[@]}")
has_line "$metrics" 'ib_mpath_redundancy{group="group0",level="partial"} 1'
has_line "$metrics" 'ib_mpath_armed_lanes{group="group0"} 2'
has_line "$metrics" "ib_mpath_drained{name=\"0x0002c90200000004\",label=$quoted} 1"
assert_eq "$(grep -Evc '^(# (HELP|TYPE) .*|ib_mpath_[a-z_]+\{([a-z_]+="([^"\\]|\\.)*",?)+\} [0-9.]+)$' \
	<<<"$metrics" || true)" 0 'malformed lines'

fabric cut initiator
wait_for announced none partial
has_line "$(ibmpath metrics)" 'ib_mpath_active_lanes{group="group0"} 0'
fabric restore initiator
await_group 'all_lanes armed 2'
