# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: bad parameters, sysfs values and add_target strings are refused by name and change nothing
# protocols: srp

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# refused FILE TEXT REGEX
refused() {
	dmesg -C
	! { echo "$2" >"$1"; } 2>/dev/null || fail "${1##*/} took '${2:0:200}'"
	assert_match "$(dmesg -t)" "$3" "the message for '${2:0:200}'"
}

bad=(lanes={0,17,-1,two,1x} policy={fastest,0} apm={2,yes} probe_ms={0,1001,1.5}
	stall_ms=4294967306 replay_ms=9 failback_ms=0x10 stripe_kb={0,48,2048} trace_routes=maybe
	fence=none fence_timeout=0 no_path_timeout=never ports={ini0:0,ini0+,a/b,ini0:256})

lab target srp 16
good=$(lab endpoints srp)
while read -r edit message; do
	refused "$add_target" "$(sed "$edit" <<<"$good")" "add_target: .*$message"
done <<'END'
s/id_ext=[^,]*,//		id_ext is missing
s/,dgid=[^,]*//			dgid is missing
s/dgid=fe/dgid=/		dgid takes 32 hex digits
s/dgid=fe/dgid=ff/		is not the GID of a port
s/pkey=ffff/pkey=1ffff/		pkey takes up to 4 hex digits
s/pkey=ffff/pkey=8000/		names no partition
s/ioc_guid=0/ioc_guid=g/	ioc_guid takes up to 16 hex digits
s/$/,io_class=7/		io_class takes
s/$/,pkey=ffff/			pkey is given twice
s/$/,colour=red/		unknown option "colour"
s/$/,lanes/			"lanes" is not KEY=VALUE
s/$/,lanes=99/			lanes takes auto or a number from 1 to 16
s/$/,ports=mlx9/		no RDMA port of this host: mlx9
s/$/,queue_size=64/		queue_size tunes ib_srp
s/$/,group=a\x1bb/		holds the character 0x1b
END
printf -v long %05000d 0
refused "$add_target" "$good,group=${long:0:300}" 'group takes at most'
refused "$add_target" "$good,group=$long" 'longer than'
assert_fails exists /sys/class/ib_mpath/group* /sys/class/scsi_host/*

lab connect srp >/dev/null
snapshot() {
	status '[.settings, [.lanes[].id]]'
	grep -r . /sys/module/ib_mpath{,_scsi}/parameters
	echo /sys/class/ib_mpath/*
}
before=$(snapshot)
for setting in "${bad[@]}"; do
	name=${setting%%=*}
	parameter=(/sys/module/ib_mpath*/parameters/"$name")
	refused "$group/$name" "${setting#*=}" "group0: $name takes"
	refused "${parameter[0]}" "${setting#*=}" "ib_mpath: $name takes"
done
refused "$group/ports" mlx9 'no RDMA port'
refused "$group/delete" 0 'delete takes only 1'
refused "$add_target" "$good,lanes=1,policy=best" 'policy takes adaptive, round-robin, failover'
refused "$add_target" "$good,group=other" 'group0 has this endpoint already'
# Adding it twice, however it is spelt, is no error and no change.
echo "$good" >"$add_target"
sed 's/ffff/FFFF/; s/dgid=fe80000000000000\(....\)\(....\)\(....\)/dgid=fe80::\1:\2:\3:/' \
	<<<"$good" >"$add_target"
await_group true
assert_eq "$(snapshot)" "$before"

assert_match "$(ibmpath frobnicate 2>&1 || echo "exit $?")" "unknown command 'frobnicate'.*exit 2"
lab disconnect
unload_product
assert_match "$(ibmpath status 2>&1 || echo "exit $?")" 'not loaded.*exit 1'
assert_fails modprobe ib_mpath lanes=40 2>/dev/null
assert 'logged "lanes takes auto or a number from 1 to 16, not \"40\""'
modprobe ib_mpath lanes=2 policy=failover
modprobe ib_mpath_srp
lab connect srp >/dev/null
assert_eq "$(status '[.settings.policy, (.lanes | length)]')" '["failover",2]'
