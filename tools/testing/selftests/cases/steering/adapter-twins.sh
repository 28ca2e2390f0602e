# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: ports and drains follow a renamed adapter that has no GUID of its own
# vm: --roce --icount
# kernels: 6.12
# protocols: srp

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

drains=/sys/class/ib_mpath/drains

# rxe makes its GUID from the MAC address.
for n in 0 1; do
	ip link add spare$n address "$(</sys/class/net/ini$n-eth/address)" type veth
	rdma link add twin$n type rxe netdev spare$n
	assert_eq "$(</sys/class/infiniband/twin$n/node_guid)" "$(</sys/class/infiniband/ini$n/node_guid)"
done
lab target srp 16
disk=$(lab connect srp ports=ini0)
echo ini1:1 >$drains/add

rdma dev set ini0 name rocep3s0
rdma dev set ini1 name rocep4s0
rdma dev set twin0 name ini0
assert 'is ports rocep3s0'
assert_eq "$(xargs <$drains/list)" rocep4s0:1
echo 1 >"$group/rescan"
await_group true
moves_data "$disk"
counters_are 0 0 0 0

lab disconnect
rdma link delete ini0
rdma link delete twin1
rdma dev set rocep3s0 name ini0
rdma dev set rocep4s0 name ini1
