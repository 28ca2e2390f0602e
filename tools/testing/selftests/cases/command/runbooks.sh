# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: every command of runbooks.md does its job under verified I/O, and no request fails
# vm: --topology dual-rail --lmc 0 --icount --share Documentation/guide
# kernels: 6.12
# protocols: iser srp

# shellcheck source=tools/testing/selftests/lib/runbooks.sh
. "$SELFTESTS/lib/runbooks.sh"

iqn=iqn.2003-01.org.linux-iscsi.lab:disk
tpg=$lio/iscsi/$iqn/tpgt_1
secret=the-first-secret

editor() {
	printf 'node.session.auth.%s\n' 'username = host' "password = $secret" >"$1"
}

export_target() {
	lab target "$protocol" "$@"
	[[ $protocol == iser ]] || return 0
	printf host >$tpg/auth/userid
	printf %s "$secret" >$tpg/auth/password
	echo 1 >$tpg/attrib/authentication
}

connect_array() {
	local operands

	if [[ $protocol == iser ]]; then
		install -m 600 /dev/null /etc/ibmpath/array.chap
		editor /etc/ibmpath/array.chap
		echo InitiatorName=${iqn%:*}:initiator >/etc/iscsi/initiatorname.iscsi
		operands=("$iqn" --portal=10.0.{0,1}.2 --credentials /etc/ibmpath/array.chap)
	else
		mapfile -t operands < <(lab endpoints srp)
	fi
	disk=$(ibmpath connect "$protocol" "${operands[@]}" --group array --save ports=ini0+ini1)
}

# A pair of ports that has no lane may get its path back from the SA a second after the others.
on_both_rails() {
	await_group 'is redundancy full && spread 2 2 2 && ! has_note "paths-|no-path|stale"'
	await_traffic sw0
	await_traffic sw1
}

undisturbed() {
	assert '! rose lanes_lost && ! rose replays' "$title"
}

io_waits() {
	local reads writes

	read -r reads writes <"/sys/block/${disk#/dev/}/inflight" && ((reads + writes))
}

read_runbooks
mkdir -p /etc/ibmpath /data
export_target 32
connect_array
mkfs.ext4 -q -b 4096 -E nodiscard "$disk"
mount "$disk" /data
dd if=/dev/zero of=/data/file bs=1M count=1 conv=fsync status=none
# The limit on its rate spares the host's CPU while the steps wait.
load_start /data/file "${verified[@]}" --size=512k --bs=64k --rw=randwrite --rate_iops=20 \
	--name=first --name=second --offset=512k

runbook "Updating a switch's firmware"
on_both_rails
note_counters
step 1 ^OK
step 2 ''
step 3 ^yes
fabric cut sw1
wait_for '[[ $(ibmpath events) == *switch-down* ]]'
await_traffic sw0
fabric restore sw1
wait_for ports_active
step 5 ''
on_both_rails
step 6 ^OK
undisturbed

runbook 'Replacing an adapter'
note_counters
step 1 ''
fabric remove initiator1
await_traffic sw0
step 3 ''
fabric guid initiator1 0x0002c9030000a0a0
bring_back initiator1
step 6 ''
on_both_rails
step 7 ^OK
undisturbed

runbook 'Rebooting a target'
on_both_rails
step 1 'no_path_timeout.*600'
# Without step 2, the outage would outlast this.
configure no_path_timeout=5
step 2 ''
lab target stop
fabric cut target0
fabric cut target1
wait_for 'no_lane_works && io_waits'
nap 30
step 4 ^CRITICAL 2
fabric restore target0
fabric restore target1
wait_for ports_active
export_target
on_both_rails
step 5 '^OK.*I/O stalled for 3[0-9]{4} ms'
step 6 ''
assert 'is no_path_timeout 600'

runbook 'Growing a LUN'
note_counters
step 1 "$disk.*/data"
lab target "$protocol" 64
step 3 "$disk.* 64 MiB"
step 4 /data
assert '(($(stat -f -c "%b * %S" /data) > 48 << 20))' 'the filesystem has grown'
await_traffic
undisturbed

if [[ $protocol == iser ]]; then
	runbook 'Changing a secret'
	note_counters
	secret=the-second-secret
	step 1 ''
	export_target
	step 3 'changed: yes'
	on_both_rails
	step 4 ^OK
	undisturbed
	# Only a login with the new secret lets the load go on.
	echo 0 >$tpg/enable
	wait_for rose lanes_lost
	echo 1 >$tpg/enable
	await_traffic
	ran_all
else
	ran_all 'Changing a secret'
fi

load_stop
assert 'is failures 0'
umount /data
e2fsck -fn $backing &>/dev/null
