# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016
# description: the fabric command refuses bad input, takes odd names, and places the SM
# vm: --no-product --topology two-switch
# kernels: 6.12

refused() {
	local message

	! message=$(fabric "${@:2}" 2>&1) || fail "accepted: ${*:2}"
	assert_match "$message" "$1"
}

refused_file() {
	sed "$2" $good >bad
	refused "$1" load bad
}

good=/opt/test/topology
refused 'no node "sw9"' cut sw9
refused 'no link on port 9' blackhole sw0:9
refused 'not a number' rate sw0 fast
refused 'not a number' ack-floor -1
refused 'needs a whole adapter' remove sw0
refused 'already present' add target
refused 'loaded already' load $good

# The subnet manager can move to the other switch.
fabric cut sw0
lab sm stop
lab sm start
assert_eq "$(</sys/class/infiniband/ini0/ports/2/sm_lid)" "$(</sys/class/infiniband/sm0/ports/2/lid)"

lab sm stop
fabric unload
refused_file 'bad:3: not ibnetdiscover' '3s/.*/hello/'
refused_file 'bad:[0-9]+: port 2 of 0x[0-9a-f]+ does not lead back' '/^\[2\](2c90300000032)/d'
refused_file 'bad:[0-9]+: the node has no port 3' 's/^Switch\t36/Switch\t2/'
refused_file 'has no switch' d
refused 'no adapter "nobody"' load $good --target nobody
assert_eq "$(fabric devices)" '[]' "after the refusals"

sed 's/"target"/"node 7: mlx5_0"/; s/"sw1"/"MF0;a:1"/' $good >odd
fabric load odd --target 'node 7: mlx5_0' --sm 'MF0;a:1'
lab sm start
assert_eq "$(fabric devices |
	jq -c 'sort_by(.role) | map([.description, (.ports | length)])')" \
	'[["initiator",2],["sm",1],["node 7: mlx5_0",2]]'
fabric cut 'node 7: mlx5_0:1'
assert_eq "$(</sys/class/infiniband/tgt0/ports/1/state)" '1: DOWN'
fabric cut 'MF0;a:1'
assert_eq "$(</sys/class/infiniband/sm0/ports/1/state)" '1: DOWN'
