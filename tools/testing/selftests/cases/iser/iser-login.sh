# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: ibmpath logs in from discovered records, with and without CHAP; each refusal has its message
# vm: --topology one-switch --lmc 0 --icount
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

iqn=iqn.2003-01.org.linux-iscsi.lab:disk
tpg=$lio/iscsi/$iqn/tpgt_1
auth=node.session.auth
block=1000
user='a user, \of ours' secret='s3cret, #with = signs' target_secret=the-targets-own

# record KEY=VALUE...: changes CHAP settings in the node record.
record() {
	local setting update=()

	for setting; do
		update+=(-n "$auth.${setting%%=*}" -v "${setting#*=}")
	done
	iscsiadm -m node -T $iqn -o update "${update[@]}"
}

# Each login writes a fresh block, which must reach the target and come back.
logs_in() {
	disk=$(ibmpath connect iser $iqn ports=ini0 "$@" 2>>/tmp/said)
	block=$((block + 1))
	write_block "$disk" $block x
	assert_eq "$(letter_at "$disk" $block iflag=direct)$(letter_at $backing $block)" xx
}

# refused REGEX ARGUMENT...: a timeout would have another message.
refused() {
	local said status=0

	said=$(ibmpath connect iser ports=ini0 "${@:2}" 2>&1) || status=$?
	echo "$said" >>/tmp/said
	assert_match "$status $said" "^1 .*ibmpath: login refused: .*10.0.0.2:3260: $1"
	assert_fails exists /sys/class/ib_mpath/group*
}

lab target iser 16
echo InitiatorName=iqn.2003-01.org.linux-iscsi.lab:initiator >/etc/iscsi/initiatorname.iscsi
mkdir -p /run/lock
modprobe ib_iser
iscsid </dev/null &>/dev/null
iscsiadm -m discovery -t sendtargets -I iser -p 10.0.0.2 >/dev/null

logs_in
moves_data "$disk"
assert_eq "$(status '[.settings.no_path_timeout, .readonly, .endpoints[].initiator]')" \
	'[600,false,"iqn.2003-01.org.linux-iscsi.lab:initiator"]'
wait_for is fence_proof session
assert_match "$(ibmpath status)" "endpoint 10.0.0.2:3260  $iqn as .*LID +[1-9].*reinstatement"
ibmpath disconnect $iqn

refused ".*Check the target's name" $iqn.not --portal 10.0.0.2
echo 0 >$tpg/attrib/generate_node_acls
refused ".*as iqn.2003-01.org.example:stranger.*target's ACLs" $iqn \
	--initiator-name iqn.2003-01.org.example:stranger
echo 1 >$tpg/attrib/generate_node_acls

printf %s "$user" >$tpg/auth/userid
printf %s "$secret" >$tpg/auth/password
echo 1 >$tpg/attrib/authentication
refused '.*without CHAP.*Check the CHAP user name' $iqn
record authmethod=CHAP "username=$user" "password=$secret?"
refused ".*CHAP settings in /etc/iscsi/nodes/$iqn/.*Check the CHAP user name" $iqn

# The target says which digest it was asked for.
echo 'module iscsi_target_mod format "Got CHAP_A" +p' >/sys/kernel/debug/dynamic_debug/control
for digest in MD5:5 SHA1:6 SHA256:7 SHA3-256:8; do
	assert_fails logged "Got CHAP_A=${digest#*:}"
	record "password=$secret" "chap_algs=${digest%:*}"
	logs_in
	assert "logged 'Got CHAP_A=${digest#*:}'"
	ibmpath disconnect $iqn
done

printf target >$tpg/auth/userid_mutual
printf %s $target_secret >$tpg/auth/password_mutual
record username_in=target "password_in=$target_secret?" chap_algs=SHA256,MD5
refused '.*mutual CHAP.*password_in' $iqn
record password_in=$target_secret
logs_in
moves_data "$disk"

# A wrong secret for a live group is refused too, and its disk goes on working.
record "password=$secret?"
assert_match "$(ibmpath connect iser $iqn 2>&1 || echo "exit $?")" 'refused.*already.*exit 1'
write_block "$disk" 0 y
record "password=$secret"
logs_in

# Every login authenticates: the old secret no longer gets in, and a new one is taken live.
printf %s "$secret too" >$tpg/auth/password
echo 0 >$tpg/enable
echo 1 >$tpg/enable
wait_for has_note 'login-refused.*(secret|CHAP)'
noted login-refused '(secret|CHAP)'
umask 077
printf "$auth.%s\r\n" "username = $user" "password = $secret too" 'username_in = target' \
	"password_in = $target_secret" >/tmp/credentials
before=$disk
logs_in --credentials /tmp/credentials
assert_eq "$disk" "$before"

# Look for the secrets, also in hex, while a connect is under way. Its end takes it back.
ibmpath connect iser $iqn --group waiting --portal 10.9.9.9 --credentials /tmp/credentials \
	ports=ini0 &>>/tmp/said &
wait_for 'groups=(/sys/class/ib_mpath/group*); ((${#groups[@]} == 2))'
for each in "$secret" $target_secret; do
	echo "${each:0:10}"
	printf %s "${each:0:10}" | od -An -tx1 | tr -d ' '
done >/tmp/secrets
assert 'grep -qiFf /tmp/secrets /tmp/credentials' 'the search works'
{ dmesg; ibmpath status; ibmpath status --json; } >>/tmp/said
assert_eq "$(grep -rsliFf /tmp/secrets /tmp/said /proc/[0-9]*/cmdline /sys/class/ib_mpath/*/ \
	/sys/module/ib_mpath*/parameters)" '' 'files with a secret'
kill $!
assert_fails wait $!
assert_eq "$(echo /sys/class/ib_mpath/group*)" "$group"
