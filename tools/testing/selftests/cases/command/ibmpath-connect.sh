# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: ibmpath reads open-iscsi's files, changes portals under load, and reads beside ib_iser
# vm: --roce --icount
# kernels: 6.12
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

iqn=iqn.2003-01.org.linux-iscsi.lab:disk
me=iqn.2003-01.org.linux-iscsi.lab:initiator
connect=(connect iser ports=ini0+ini1 stall_ms=100 replay_ms=500)
small_load=("${verified[@]}" --name=load --offset=8m --size=256k --bs=32k --rw=randwrite --iodepth=4)

# refused STATUS REGEX ARGUMENT...: and the groups stay as they were.
refused() {
	local before said status=0

	before=$(endpoints)
	said=$(ibmpath "${@:3}" 2>&1) || status=$?
	assert_match "$status $said" "^$1 ibmpath: .*$2"
	[[ $said != *s3cret* && $said != *$'\e'* ]] || fail "a secret or an escape in: $said"
	assert_eq "$(endpoints)" "$before"
}

endpoints() {
	local file

	for file in /sys/class/ib_mpath/group*/endpoints; do
		echo "$(<"$file")"
	done
}

# node FILE LINE...
node() {
	mkdir -p "${1%/*}"
	printf '%b\n' "${@:2}" >"$1"
}

ibmpath-conf-test 1 100

# Records as other versions and editors leave them, for a target that is not there.
ghost=iqn.2003-01.org.example:ghost
old=/var/lib/iscsi/nodes/$ghost new=/etc/iscsi/nodes/$ghost
at='node.conn[0].address =' timeout='node.session.timeo.replacement_timeout ='
auth=node.session.auth
echo "InitiatorName=$me" >/etc/iscsi/initiatorname.iscsi
echo '10.0.1.9 storage' >/etc/hosts
netdev=$(</sys/class/infiniband/ini0/ports/1/gid_attrs/ndevs/0)
node $old/storage,3261 '\xef\xbb\xbf# flat\r' '\r' "$at storage\r" 'node.conn[0].port = 3261\r' \
	'iface.initiatorname = <empty>\r' "$timeout -1\r"
node $new/10.0.0.9,3260,1/default "$at 10.0.0.9" 'iface.transport_name = tcp'
node $new/10.0.0.9,3260,1/bound "$at 10.0.0.9" 'iface.transport_name = iser' "$timeout 5" \
	"iface.net_ifacename = $netdev" "iface.initiatorname = $me.2"
node $new/fd00::9,3260,1/six "$at fd00::9" 'iface.ipaddress = fd00::1'
node $new/10.0.0.8,3260,1/gone "$at 10.0.0.8" 'iface.net_ifacename = ib9'
assert_match "$(ibmpath "${connect[@]}" $ghost --no-wait 2>&1)" 'leaving out 10.0.0.8.*gone:2: '
assert_eq "$(status '.settings.no_path_timeout, (.endpoints[] | [.dest, .src, .initiator] | join(" "))')" \
	"forever
10.0.0.9:3260 10.0.0.1 $me.2
[fd00::9]:3260 fd00::1 $me
10.0.1.9:3261  $me"
ibmpath disconnect $ghost
rm -r $new/10.0.0.8,3260,1

printf -v long %03000d 0
umask 077
while IFS='|' read -r message lines; do
	node /tmp/z '# ours' "$lines"
	refused 1 "/tmp/z$message" "${connect[@]}" $ghost --no-wait --credentials /tmp/z
done <<END2
:2: the line is not KEY = VALUE|s3cret
:2: the line is longer|$auth.password = s3cret$long
:3: $auth.password has another value on line 2|$auth.password = s3cret\n$auth.password = s3cret2
:2: $auth.password needs $auth.username|$auth.password = s3cret
 sets neither|$auth.username = u
END2

# A record's fault is told, and costs no other record.
while IFS='|' read -r message lines; do
	node $old/z,3260 "$at 10.0.0.9" "$lines" "iface.transport_name = iser"
	said=$(ibmpath "${connect[@]}" $ghost --no-wait 2>&1)
	assert_match "$said" "z,3260:$message"
	[[ $said != *s3cret* && $said != *$'\e'* ]] || fail "a secret or an escape in: $said"
	assert_match "$(endpoints)" '10.0.1.9:3261'
	ibmpath disconnect $ghost
done <<END2
2: $auth.password is not followed by a blank|$auth.password=s3cret
2: node.conn.0..port is not a port: .*x1b|node.conn[0].port = \e[2J
2: iface.net_ifacename names no .*without the binding|iface.net_ifacename = ib9
2: $auth.username conflicts with .*/bound|$auth.username = u\n$auth.password = s3cret\niface.ipaddress = 10.0.0.1\niface.initiatorname = $me.2
END2
rm $old/z,3260
refused 2 'command line' "${connect[@]}" $ghost secret=s3cret
refused 2 "unexpected argument '--password'" "${connect[@]}" $ghost --password=s3cret
refused 2 '--portal takes' "${connect[@]}" $ghost --portal 10.0.2
refused 1 'no node record of' "${connect[@]}" $ghost $iqn
refused 1 'lanes takes' "${connect[@]}" $ghost lanes=99
refused 1 'no disk appeared.*no-route' "${connect[@]}" $ghost --timeout 1

# Discovery finds IPv4 and IPv6 portals.
lab target iser 32
# Slow links stay full, and spare the guest's CPU.
fabric rate link0 50
fabric rate link1 50
stock=$(lab connect iser --stock-dm)
iscsiadm -m discovery -t sendtargets -I iser -p 10.0.0.2 -o new >/dev/null

# A trial on a disk that ib_iser and dm-multipath are writing.
head -c 1M /dev/urandom >/tmp/data
dd if=/tmp/data of="$stock" bs=1M oflag=direct conv=nocreat status=none
paths=(/sys/block/"${stock#/dev/}"/slaves/*)
load_start "$stock" "${small_load[@]}"
disk=$(ibmpath "${connect[@]}" $iqn --readonly --json | jq -er '.groups[0] |
	select(.readonly and (.endpoints | length) == 4) | .disks[0]')
dd if="$disk" bs=1M count=1 iflag=direct status=none | cmp - /tmp/data
assert_fails write_block "$disk" 0 x 2>/dev/null
assert_fails sg_write_same --10 --lba=0 --num=1 "$disk" 2>/dev/null
assert_match "$(ibmpath status)" "$disk  read-only"
refused 1 'is read-only' "${connect[@]}" $iqn
udevadm settle
assert_eq "$(echo /sys/block/"${stock#/dev/}"/slaves/*)" "${paths[*]}" "the map's paths"
ibmpath disconnect $iqn
await_traffic
load_stop
cmp -n 1M /tmp/data $backing
assert_fails logged 'detected conn error|Failing path'
lab disconnect

# The same disk under a second name, on the second link only.
twin=$lio/iscsi/$iqn.twin/tpgt_1
mkdir -p $twin/lun/lun_0 $twin/np/10.0.1.2:3261
ln -s $lio/core/fileio_0/lab $twin/lun/lun_0/disk
for file in attrib/authentication=0 attrib/generate_node_acls=1 attrib/demo_mode_write_protect=0 \
	np/10.0.1.2:3261/iser=1 enable=1; do
	echo "${file#*=}" >"$twin/${file%=*}"
done
iscsiadm -m discovery -t sendtargets -I iser -p 10.0.1.2:3261 >/dev/null

only_to() {
	local lanes others found

	read_lanes
	((!others)) && distinct '^endpoint (.*)' "${lanes[@]/%//primary}" && [[ ${found[*]} == "$1" ]]
}

# carries PORTAL: the lanes go there alone, and the load with them.
carries() {
	await_group "only_to '$1'"
	await_traffic
}

# Nothing is at the second portal, and the disk is there before the kernel knows that.
disk=$(ibmpath "${connect[@]}" $iqn --group pair --portal 10.0.0.2 --portal 10.0.1.9)
assert_fails has_note 'no-route 10.0.1.9:3260: its address'
exec 3<"$disk"
refused 1 "in use: $disk is open in process" disconnect pair
wait_for has_note 'no-route 10.0.1.9:3260: its address'
refused 1 'none of its other portals works' disconnect pair --portal 10.0.0.2
refused 1 'no portal left' disconnect pair --portal 10.0.0.2 --portal 10.0.1.9
refused 1 'has no portal 10.0.0.7' disconnect pair --portal 10.0.1.9 --portal 10.0.0.7
refused 1 'login refused' "${connect[@]}" $iqn.not --group pair --portal 10.0.1.2 fence_timeout=7
assert 'is fence_timeout 30' 'the setting is taken back'
exec 3<&-

load_start "$disk" "${small_load[@]}"
carries 10.0.0.2:3260
assert_eq "$(ibmpath "${connect[@]}" $iqn --portal '[fd00:0:0:1::2]')" "$disk"
ibmpath disconnect $iqn --portal 10.0.0.2 --portal 10.0.1.9:3260
carries '[fd00:0:0:1::2]:3260'
assert_eq "$(ibmpath "${connect[@]}" $iqn.twin --group pair)" "$disk"
ibmpath disconnect "${group##*/}" --portal fd00:0:0:1::2
carries 10.0.1.2:3261
load_stop
counters_are 0 0 0 0
ibmpath disconnect $iqn.twin

disk=$(ibmpath "${connect[@]}" $iqn $iqn.twin)
assert_eq "$(status '[.disks[], (.endpoints | map(.target) | unique[])] | join(" ")')" \
	"$disk $iqn $iqn.twin"
moves_data "$disk"
mkfs.ext2 -qF "$disk" 1m
mount -m -t ext4 "$disk" /tmp/mnt
refused 1 'is mounted on /tmp/mnt' disconnect $iqn
umount /tmp/mnt
exec 3<"$disk"
ibmpath disconnect $iqn --force 3<&-
exec 3<&-
refused 1 'no group or connected target' disconnect $iqn
