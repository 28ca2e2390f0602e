# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: under multipathd a map keeps its name across a reboot, and a shutdown outlasts an outage but not a dead fabric
# vm: --distro installed
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/distro.sh
. "$SELFTESTS/lib/distro.sh"

map=/dev/mapper/olddisk

is_on_top() {
	local slaves=("/sys/block/$(basename "$(realpath $map)")"/slaves/*)

	assert_eq ${#slaves[@]} 1 paths
	assert_match "$(realpath "${slaves[0]}")" /ib_mpath/group0/
}

boot1() {
	local wwid=3${link##*0x}

	booted
	install_packages
	printf '%s\n' 'defaults {' 'no_path_retry queue' '}' 'multipaths {' 'multipath {' \
		"wwid $wwid" 'alias olddisk' 'no_path_retry queue' '}' '}' >/etc/multipath.conf
	echo "/$wwid/" >>/etc/multipath/wwids
	systemctl restart multipathd
	# Not every host has it, and it would do ibmpath's work at shutdown.
	systemctl -q mask --now blk-availability
	touch /etc/ibmpath/multipathd-on-top
	connect_for_good 'no_path_timeout = forever'
	wait_for '[[ -b $map ]]'
	is_on_top
	make_filesystem $map
	dirty first
	next_boot reboot
}

boot2() {
	booted
	is_on_top
	last_shutdown_was_clean
	intact first

	# multipathd fails the path after 30 s, and shutdown_timeout is 60.
	dirty second
	fabric blackhole target
	systemd-run -q -p DefaultDependencies=no sh -c 'sleep 50; fabric restore target'
	next_boot reboot
}

boot3() {
	booted
	assert_match "$(last_journal)" 'Failing path.*Reinstating path'
	last_shutdown_was_clean
	intact second
	assert_match "$(dmsetup table olddisk)" queue_if_no_path
	kill_fabric
	next_boot reboot
}

# This root has no open-iscsi.
fails_beside_stock() {
	systemctl stop data.mount
	multipath -f olddisk
	systemctl stop ibmpath
	lab connect srp --stock >/dev/null
	assert_fails systemctl start ibmpath
	assert_eq "$(systemctl show -P ActiveState -P ExecMainStatus ibmpath | sort | xargs)" '5 failed'
	assert_match "$(journalctl -b -u ibmpath -o cat)" 'since this host has it as sd'
}

boot4() {
	booted
	last_shutdown_failed_io
	is_on_top
	intact first
	[[ $protocol != srp ]] || fails_beside_stock
}

"boot$boot"
