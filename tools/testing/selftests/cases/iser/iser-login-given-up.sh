# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: the request that ends a login on LIO is resent if it is lost, so other initiators do not wait
# vm: --roce --icount
# protocols: (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# add LINK INITIATOR OPTIONS
add() {
	echo "target=$iqn,initiator=$iqn.$2,dest=10.0.$1.2:3260,ports=ini$1,group=$2,$3" >"$add_target"
}

lab target iser 16
iqn=iqn.2003-01.org.linux-iscsi.lab:disk
tpg=$lio/iscsi/$iqn/tpgt_1
printf u >$tpg/auth/userid
printf a >$tpg/auth/password
printf t >$tpg/auth/userid_mutual
printf b >$tpg/auth/password_mutual
echo 1 >$tpg/attrib/authentication
echo 'format "[server] Sending CHAP_R" +p' >/proc/dynamic_debug/control

# The target's secret is wrong, which we learn from an answer that is still on the link.
tc qdisc change dev tgt1-eth root handle 1: netem limit 100000 delay 300ms
add 1 first username=u,secret=61,target_username=t,target_secret=63,stall_ms=50
wait_for 'logged "Sending CHAP_R"'
fabric mute link1
nap 1
assert '! logged "Unable to locate"' "the request was lost"
fabric restore link1

began=$SECONDS
add 0 second username=u,secret=61,target_username=t,target_secret=62
wait_for 'logged "group1: (lane. up|.*login)"'
assert '((SECONDS - began < 5))' "another initiator waited for $((SECONDS - began)) s"
assert 'logged "Unable to locate" && logged "group1: lane. up"'
