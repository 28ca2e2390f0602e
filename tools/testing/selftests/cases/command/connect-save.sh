# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a group that connect has saved returns, its secret stays private, and no other file is replaced
# vm: --topology dual-rail --lmc 0 --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/apply.sh
. "$SELFTESTS/lib/apply.sh"

lab target "$protocol" 16
mapfile -t endpoints < <(lab endpoints "$protocol")
secret=$'node.session.auth.username = host\nnode.session.auth.password = the secret #1'

if [[ $protocol == iser ]]; then
	read_tpgs
	printf host >"${tpgs[0]}/auth/userid"
	printf 'the secret #1' >"${tpgs[0]}/auth/password"
	echo 1 >"${tpgs[0]}/attrib/authentication"
	save=(connect iser iqn.2003-01.org.linux-iscsi.lab:disk --group array --save
		--initiator-name iqn.2003-01.org.linux-iscsi.lab:initiator)
	first=(--portal 10.0.0.2 --credentials /dev/stdin)
	second=(--portal 10.0.1.2 --credentials /dev/stdin)
	answers 1 'login refused' "${save[@]}" "${first[@]}" ports=ini0+ini1 <<<"${secret}2"
	assert '[[ ! -e /etc/ibmpath ]]' "what has not connected is not saved"
else
	save=(connect srp --group array --save)
	first=("${endpoints[0]}" --discover) second=("${endpoints[1]}")
fi

answers 0 "saved array in $part.*ibmpath start.*/dev/sda" "${save[@]}" "${first[@]}" \
	ports=ini0+ini1 lanes=2 <<<"$secret"
echo "$said"
saved=$(<$part)
answers 0 saved "${save[@]}" "${first[@]}" <<<"$secret"
assert_eq "$(<$part)" "$saved" "the same again"
ibmpath set array fence_timeout=9
answers 0 saved "${save[@]}" "${second[@]}" <<<"$secret"
cat $part
answers 0 '^changed: no$' apply --prune
assert_fails grep secret <(find /etc/ibmpath /run/ibmpath -type f -perm /044 -exec cat {} +)

echo "as after a reboot"
unload_product
rm -r /run/ibmpath
answers 0 '^$' start
assert '[[ -b /dev/sda ]] && is lanes 2 && is fence_timeout 9 && (($(count_endpoints) == 2))'

if [[ $protocol == iser ]]; then
	answers 1 'saved with a secret' "${save[@]}" --portal 10.0.0.2 --portal 10.0.1.2 --no-wait
	(umask 077; echo "$secret" >/etc/chap)
	cd /etc || exit
	answers 0 saved "${save[@]}" --portal 10.0.0.2 --credentials chap
	assert "grep -qx 'credentials = /etc/chap' $part"
fi

echo "a default is saved where ibmpath.conf would override it"
printf '%s\n' 'version = 1' 'fence = range' >$conf
answers 0 saved "${save[@]}" "${first[@]}" <<<"$secret"
assert "grep -qx 'fence = strict' $part"

echo "files that it did not write"
echo '# mine' >>$part
answers 1 "will not replace $part" "${save[@]}" "${first[@]}" <<<"$secret"
mv $part $dir/mine.conf
answers 1 "cannot save array: $dir/mine.conf:4 has the section array" "${save[@]}" "${first[@]}" \
	<<<"$secret"
assert "[[ ! -e $part ]]"
rm $dir/mine.conf
answers 0 '^array: disconnect' apply --prune

echo "a new group gets the defaults of ibmpath.conf"
answers 0 saved "${save[@]}" "${first[@]}" <<<"$secret"
await_group 'is fence range'
assert_fails grep fence $part
answers 0 '^changed: no$' apply --prune
rm $part
answers 0 '^array: disconnect' apply --prune

if [[ $protocol == srp ]]; then
	echo "a target that is named by its ioc_guid"
	[[ ${endpoints[0]} =~ ioc_guid=([0-9a-f]+),(dgid=[0-9a-f]+) ]]
	id=${BASH_REMATCH[1]} port=${BASH_REMATCH[2]}
	printf '%s\n' "a $port" d >/etc/srp_daemon.conf
	lab sm sweep
	answers 0 "saved $id" connect srp "$id" --save ports=ini0+ini1
	assert_match "$(<"$dir/$id.conf")" "endpoint = .*$port.*discover = on"
	answers 0 '^changed: no$' apply --prune
fi

lab sm stop
rmmod ib_umad
answers 0 '^$' modules load
assert '[[ -d /sys/module/ib_umad ]]'
