# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a floating address is followed, and its new holder proves nothing about the old one's writes
# vm: --topology dual-rail --lmc 0 --icount --module tools/testing/selftests/modules/holder
# kernels: 6.12
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/stale.sh
. "$SELFTESTS/lib/stale.sh"

floating=10.0.9.2

# The address moves from a dead adapter to the other one, and to the portal group $tag.
take_over() {
	strike blackhole "target$from"
	lab portal $floating "tgt$((!from)):1" "$tag"
	side=$from from=$((!from))
}

stale_target
lab portal $floating tgt0:1
endpoints=("${endpoints[0]/10.0.0.2/$floating}")
stale_connect
from=0 victim=target shape='2 2 1' death=take_over

echo "another port of the same target"
tag=1
a_is_replayed strict
await_group "spread $shape"
assert_match "$(fabric qps)" '"tgt1": [1-9]' "the address was followed"

# To LIO, 01 and 1 are two portal groups, with sessions of their own. On the wire they
# have one name and one tag, and so they are as alike as the halves of an HA pair.
echo "a partner that shares the disk"
ending='time' tag=01
a_is_replayed range
tag=1
a_is_replayed strict
