# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a path that dies in the middle of a CHAP login costs no I/O, and other initiators nothing if it is soon back
# vm: --roce --icount
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# endpoint LINK INITIATOR [OPTION]
endpoint() {
	echo "target=$iqn,initiator=$iqn.$2,dest=10.0.$1.2:3260,username=u,secret=$secret${3:+,$3}"
}

add() {
	endpoint "$@" >"$add_target"
}

delay_answers() {
	tc qdisc change dev tgt1-eth root handle 1: netem limit 100000 delay "$1"
}

# The target has the first PDU of three, and its answer is still on the link.
cut_login() {
	local before

	before=$(dmesg -t | grep -c 'login request from 10.0.1.1' || :)
	delay_answers 400ms
	add 1 first
	wait_for '(($(dmesg -t | grep -c "login request from 10.0.1.1") > before))'
	strike blackhole link1
	assert 'spread 1 1 1' "the login was not over"
}

lab target iser 32
iqn=iqn.2003-01.org.linux-iscsi.lab:disk
tpg=/sys/kernel/config/target/iscsi/$iqn/tpgt_1
printf u >$tpg/auth/userid
printf 0123456789ab >$tpg/auth/password
secret=303132333435363738396162
echo 1 >$tpg/attrib/authentication

add 0 first ports=ini0+ini1,stall_ms=20,replay_ms=1000,failback_ms=10
await_disk

echo 'format "Received iSCSI login request" +p' >/proc/dynamic_debug/control

echo "The path is back after 3 s"
cut_login
nap 3
delay_answers 0ms
fabric restore link1
await_spread 2 2 2
assert '! logged "cannot connect|Login timeout"' "that same login went on"
endpoint 1 first >"${add_target/add/remove}"
await_spread 1 1 1

echo "It stays dead"
cut_login
cut=$SECONDS
moves_data "$disk"
add 0 second ports=ini0,group=second,duplicates=allow
if [[ $kernel == 6.1 ]]; then
	# Its LIO never ends that login, and each later one waits out its own timer.
	group=${group%0}1 wait_for has_note 'login-refused.*0301'
	echo "another initiator was refused $((SECONDS - cut)) s after the cut"
else
	wait_for 'exists "${group%0}"1/host*/target*'
	echo "another initiator logged in $((SECONDS - cut)) s after the cut"
	delay_answers 0ms
	fabric restore link1
	await_spread 2 2 2
fi
moves_data "$disk"
counters_are 0 0 0 0
