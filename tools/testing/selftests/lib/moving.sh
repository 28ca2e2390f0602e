# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# For the cases that run adopt's scripts. They need --share packaging.

# shellcheck source=tools/testing/selftests/lib/ibmpath.sh
. "$SELFTESTS/lib/ibmpath.sh"

map=/dev/mapper/mpatha
wwid=360014051b3a7d005c4e4f219a6000000
data='/mnt/my data'
conf=/etc/ibmpath/ibmpath.conf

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

# part SCRIPT NUMBER: runs that step, or its undoing. Sets said.
part() {
	said=$(sed -n "/^# \(Undo \)\?$2[.:] /,/^\$/p" "$1" | sh -e 2>&1)
}

# stops SCRIPT NUMBER TEXT
stops() {
	assert_fails part "$1" "$2"
	says "$3"
}
