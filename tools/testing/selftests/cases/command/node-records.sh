# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a record that iscsid logs in with gives a disk, a bad one costs only itself, and none shortens the wait
# vm: --topology dual-rail --lmc 0 --icount
# kernels: 6.12
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/ibmpath.sh
. "$SELFTESTS/lib/ibmpath.sh"

iqn=iqn.2003-01.org.linux-iscsi.lab:disk
tpg=$lio/iscsi/$iqn/tpgt_1
connect=(connect iser "$iqn" ports=ini0+ini1)
timeout=node.session.timeo.replacement_timeout
default=/sys/module/ib_mpath_scsi/parameters/no_path_timeout

lab target iser 16
echo -n host7 >$tpg/auth/userid
echo -n right-secret-123 >$tpg/auth/password
echo 1 >$tpg/attrib/authentication
lab connect iser --stock node.session.auth.{username=host7,password=right-secret-123} $timeout=5 \
	>/dev/null
lab disconnect
good=$(echo /etc/iscsi/nodes/$iqn/*/iser)
assert 'grep -q "authmethod = None" "$good"'

# Its neighbours are empty, cut short, zeroed, another target's, and unable to log in.
other=/etc/iscsi/nodes/$iqn/10.0.1.2,3260,1
mkdir $other
: >$other/empty
sed '/^node.conn.0..address/q' "$good" | head -c -2 >$other/short
head -c 4096 /dev/zero >$other/zeros
sed 's/^node.name = .*/&2/' "$good" >$other/alien
printf '%s\n' 'node.conn[0].address = 10.0.1.2' node.session.auth.password{,_in}' = same' >$other/twice
echo 'a line that is no setting' >>"$good"
printf '%s\n' 'InitiatorName=iqn.2003-01.org.example:second' >>/etc/iscsi/initiatorname.iscsi

answers 0 '/dev/sd' "${connect[@]}"
says "$other/"{empty,short,zeros}': node.conn[0].address is missing' "$other/alien:2: node.name" \
	"$other/twice:3: node.session.auth.password_in must differ" "$timeout of 5 s is passed over"
says_no right-secret
assert_match "$(<"$group/endpoints")" 'lab:initiator$'
assert 'is no_path_timeout 600'
rm -r $other

# A target's reboot outlasts both the record's timeout and open-iscsi's usual one.
await_disk
fabric cut tgt0
write_block "$disk" 0 A &
wait_for no_lane_works
nap 130
assert 'running $!' 'the write waits'
fabric restore tgt0
wait $!
assert_eq "$(letter_at $backing 0)" A
ibmpath disconnect $iqn

# gets SECONDS RECORDED [SETTING]: by connect, and by start.
gets() {
	echo "$timeout = $2" >>"$good"
	printf '%s\n' 'version = 1' '[iser array]' "target = $iqn" "${@:3}" >/tmp/conf
	answers 0 '' "${connect[@]}" --no-wait "${@:3}"
	assert_eq "$(cat /sys/class/ib_mpath/group*/no_path_timeout)" "$1" "by connect, for $2"
	ibmpath disconnect $iqn
	answers 0 '' start --no-wait /tmp/conf
	assert_eq "$(cat /sys/class/ib_mpath/group*/no_path_timeout)" "$1" "by start, for $2"
	ibmpath stop
}

gets 600 120
says 'passed over'
gets 900 '900 # for a slow array'
says_no 'passed over'
gets forever -1
gets 7 900 no_path_timeout=7
gets 7 5 no_path_timeout=7
says_no 'passed over'
echo 30 >$default
gets 120 120
echo forever >$default
gets forever 900
says 'passed over'
