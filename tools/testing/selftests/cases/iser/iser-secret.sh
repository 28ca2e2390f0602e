# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a new CHAP secret replaces the old only once the target has accepted it
# vm: --topology one-switch --lmc 0 --icount
# kernels: 6.12
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/ibmpath.sh
. "$SELFTESTS/lib/ibmpath.sh"

iqn=iqn.2003-01.org.linux-iscsi.lab:disk
tpg=$lio/iscsi/$iqn/tpgt_1
connect=(connect iser "$iqn" --portal 10.0.0.2 --credentials /tmp/secret)
block=0

# The secrets are one digit, many times.
target_wants() {
	printf %s "$1$1$1$1$1$1$1$1$1$1$1$1" >$tpg/auth/password
}

file_has() {
	printf 'node.session.auth.%s\n' 'username = host' "password = $1$1$1$1$1$1$1$1$1$1$1$1" \
		>/tmp/secret
}

# offer DIGIT [ENDPOINT]: through sysfs.
offer() {
	local hex=3${1}3${1}3${1}3$1

	echo "${2-$endpoint},username=host,secret=$hex$hex$hex" >"$add_target"
}

# Ends every session, so that only a new login lets the write through.
survives_restart() {
	note_counters
	echo 0 >$tpg/enable
	wait_for rose lanes_lost
	echo 1 >$tpg/enable
	write_block "$disk" $((++block)) x
	assert_eq "$(letter_at $backing $block)" x
}

count_refusals() {
	refusals=$(dmesg | grep -c 'Security negotiation failed' || true)
}

refused_note='login-refused 10.0.0.2:3260: .*the earlier settings stay in force'
no_candidate='! has_note "earlier settings"'

umask 077
lab target iser 16
endpoint=$(lab endpoints iser)
echo InitiatorName=iqn.2003-01.org.linux-iscsi.lab:initiator >/etc/iscsi/initiatorname.iscsi
printf host >$tpg/auth/userid
target_wants 1
echo 1 >$tpg/attrib/authentication
file_has 1
disk=$(ibmpath "${connect[@]}" ports=ini0 no_path_timeout=60)
listed=$(<"$group/endpoints")

echo "a mistyped secret is reported, and then left alone"
file_has 2
answers 1 'login refused.*keeps its earlier settings' "${connect[@]}"
await_group 'has_note "$refused_note"'
assert_eq "$(<"$group/endpoints")" "$listed"
count_refusals
before=$refusals
assert '((before))' "the target logs refusals"
nap 60
count_refusals
assert_eq "$refusals" "$before" "refused logins, a minute later"
survives_restart
await_group 'has_note "$refused_note"'

echo "the old secret withdraws it"
file_has 1
answers 0 "^$disk\$" "${connect[@]}"
assert "$no_candidate"

echo "a third secret takes the second's place, and serves once the target has changed"
offer 2
offer 3
await_group 'has_note "$refused_note"'
target_wants 3
survives_restart
await_group "$no_candidate"

echo "with the target away, neither is given up"
fabric cut target
wait_for no_lane_works
file_has 4
answers 0 'no login has had its new settings yet' "${connect[@]}"
fabric restore target
await_group 'has_note "$refused_note"'
survives_restart

echo "a secret that is accepted takes over under load, and the old is gone"
await_group true
target_wants 5
file_has 5
light_load_start "$disk"
note_counters
answers 0 "^$disk\$" "${connect[@]}"
await_group "$no_candidate"
await_traffic
load_stop
assert '! rose lanes_lost && ! rose replays'
assert_eq "$(<"$group/endpoints")" "$listed"
target_wants 3
echo 0 >$tpg/enable
echo 1 >$tpg/enable
wait_for has_note 'login-refused.*(secret|CHAP)'
target_wants 5
await_group '! has_note login-refused'

echo "a candidate is no endpoint: it needs no room, and goes with the one that it would replace"
for port in {4001..4015}; do
	offer 5 "${endpoint/3260/$port}"
done
offer 6 "${endpoint/3260/4015}"
assert 'has_note "untried 10.0.0.2:4015"'
assert_eq "$(wc -l <"$group/endpoints")" 16
assert_fails offer 5 "${endpoint/3260/4016}" 2>/dev/null
echo "${endpoint/3260/4015}" >"${add_target/add/remove}"
assert "$no_candidate"
assert_eq "$(wc -l <"$group/endpoints")" 15
