# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: the by-id link names our one disk from its first moment on, and a greedy multipathd keeps off
# vm: --distro installed
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/distro.sh
. "$SELFTESTS/lib/distro.sh"

# Opens the link as soon as it is there, as descriptor 7, and sets disk.
grab() {
	local tries=0

	until [[ -b $link ]]; do
		((++tries < 30000)) || fail "no link"
		nap 0.01
	done
	exec 7<$link
	disk=$(realpath /proc/$$/fd/7)
	assert_match "$(realpath "/sys/block/${disk#/dev/}")" /ib_mpath/group0/
}

stands_alone() {
	udevadm settle
	assert_eq "$(realpath $link)" "$disk" "the link"
	assert_eq "$(echo /dev/sd*)" "$disk" disks
	systemctl -q is-active multipathd
	assert '[[ $(multipathd show paths) != *sd* ]]' "multipathd's paths"
	assert_eq "$(dmsetup ls)" 'No devices found'
}

moves() {
	echo $(($(<$group/migrations) + $(<$group/lanes_lost)))
}

boot1() {
	booted
	install_packages
	printf '%s\n' 'defaults {' 'find_multipaths greedy' '}' >/etc/multipath.conf
	multipathd reconfigure
	systemctl -q enable --now lab
	write_conf
	systemctl -q enable --now --no-block ibmpath
	grab
	wait_for '(($(<$group/settled)))'
	stands_alone

	head -c 8M /dev/urandom >/opt/test/data
	fabric rate initiator 20
	dd if=/opt/test/data of=$link bs=2M oflag=direct status=none &
	wait_for '(($(awk "{ print \$5 }" /sys/block/${disk#/dev/}/stat) > 0))'
	assert_eq "$(moves)" 0
	fabric blackhole ini0:1
	kill -0 $!
	wait $!
	assert '[[ $(fabric drops) == *": "[1-9]* ]]' "the fault has hit something"
	assert '(($(moves)))' "a failover"
	stands_alone

	# The other way round.
	grep -E '^(endpoint|portal)' $conf | tac >/tmp/ways
	assert_eq "$(wc -l </tmp/ways)" 2
	sed -i -E '/^(endpoint|portal)/d' $conf
	cat /tmp/ways >>$conf
	next_boot reboot
}

boot2() {
	grab
	cmp -n 8M /opt/test/data /dev/fd/7
	booted
	wait_for '(($(<$group/settled)))'
	stands_alone
}

"boot$boot"
