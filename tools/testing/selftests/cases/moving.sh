# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: the commands of moving.md take stock paths under dm-multipath to full redundancy, and back
# vm: --topology two-switch --lmc 0 --icount --share packaging
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/ibmpath.sh
. "$SELFTESTS/ibmpath.sh"

map=/dev/mapper/mpatha
wwid=360014051b3a7d005c4e4f219a6000000
data='/mnt/my data'

# What the package installs. This guest has no systemd, so a script plays the unit.
install_files() {
	mkdir -p /etc/ibmpath /etc/multipath/conf.d /etc/udev/rules.d /var/lib/ibmpath
	cp /share/ibmpath.conf /etc/ibmpath/
	cp /share/multipath.conf /etc/multipath/conf.d/ib_mpath.conf
	cp /share/*.rules /etc/udev/rules.d/
	udevadm control --reload
	cat >/usr/local/bin/systemctl <<-'END'
		#!/bin/sh
		case $* in
		'enable ibmpath') touch /run/enabled ;;
		'disable --now ibmpath') rm /run/enabled && ibmpath stop ;;
		'reload-or-restart ibmpath') ibmpath start ;;
		daemon-reload) ;;
		*) exit 1 ;;
		esac
	END
	chmod +x /usr/local/bin/systemctl
}

# All that a move may change, and its undoing must restore.
snapshot() {
	grep -r '' /etc/{fstab,srp_daemon.conf,ibmpath,iscsi} | sort
	grep ^/ /etc/multipath/wwids
	ls /etc/ibmpath
	[[ ! -e /run/enabled ]] || echo enabled
}

# Whatever was written before is there, and more can be.
use_data() {
	mountpoint -q "$data"
	[[ ! -e /tmp/data ]] || cmp /tmp/data "$data/file"
	head -c 256K /dev/urandom | tee /tmp/data >"$data/file"
}

# move_over [OPTION]...
move_over() {
	before=$(snapshot)
	ibmpath adopt --ports ini0 "$@" >/tmp/over.sh
	ibmpath adopt --ports ini0 "$@" --undo >/tmp/back.sh
	assert_eq "$(snapshot)" "$before" 'adopt changes nothing'
	sh /tmp/over.sh >/dev/null
	answers 0 '^OK: redundancy is full for group0' doctor
	says_no "ib_$protocol"
	use_data
}

move_back() {
	sh /tmp/back.sh >/dev/null
	assert_eq "$(snapshot)" "$before" 'the way back restores all'
	wait_for '[[ $(ibmpath doctor --ports ini0) == OK:* ]]'
	answers 0 "^OK: redundancy is full for $map" doctor --ports ini0
	says_no group0
	assert_eq "$(findmnt -no SOURCE "$data")" $map
	use_data
}

unload_product
answers 1 'no session of ib_srp or ib_iser' adopt
if [[ $protocol == srp ]]; then export_srp_target 16; else lab target iser 16; fi
lab connect "$protocol" --stock-dm >/dev/null
[[ $protocol == srp ]] || iscsiadm -m node -o update -n node.startup -v automatic
printf 'a queue_size=64\n' >/etc/srp_daemon.conf
mkfs.ext4 -q -E nodiscard $map
mkdir "$data"
printf '%s\t%s ext4 noatime 0 2\n' $map "${data/ /\\040}" >>/etc/fstab
mount "$data"
trap 'umount -q "$data" || true' EXIT
use_data
install_files

answers 1 'no stock session has the target' adopt iqn.2003-01.org.example:other
answers 0 "^OK: redundancy is full for $map" doctor --ports ini0
answers 3 'until dm-multipath fails over' drain --check sw0

move_over
assert "[[ ! -e $map && -e /run/enabled ]] && is no_path_timeout forever"
assert_match "$(</etc/fstab)" "/dev/disk/by-id/scsi-$wwid"$'\t''.* noatime,_netdev 0 2'
assert_fails grep -q ^/$wwid /etc/multipath/wwids
if [[ $protocol == srp ]]; then
	answers 1 'srp_daemon.conf:1 denies' connect srp "$(<"$group/name")" --timeout 20
else
	assert_fails grep -r 'startup = automatic' /etc/iscsi/nodes
fi
answers 0 passed exercise
move_back

move_over --multipathd on-top
assert_eq "$(findmnt -no SOURCE "$data")" $map
assert_match "$(</etc/fstab)" "$map"$'\t''.*_netdev'
move_back

# Nothing is printed that would take the system's own files away.
mount --bind "$data" /var
answers 1 '^ibmpath: /var is on these disks' adopt
umount /var
says_no 'multipath -f'
