# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: make && make install in a git clone gives a working unit, and make uninstall undoes it
# vm: --distro source
# kernels: 6.12
# protocols: (srp)

# shellcheck source=tools/testing/selftests/lib/distro.sh
. "$SELFTESTS/lib/distro.sh"

boot1() {
	booted
	assert_eq "$(type -P ibmpath)" /usr/local/bin/ibmpath
	nothing_is_active
	connect_for_good
	assert_match "$(udevadm info $link)" 'IB_MPATH_GROUP=array'
	head -c 1M /dev/urandom >/tmp/data
	dd if=/tmp/data of=$link bs=1M oflag=direct status=none
	dd if=$link bs=1M count=1 iflag=direct status=none | cmp - /tmp/data

	unload
	make -s -C /opt/clone uninstall
	assert '[[ -s $conf ]]' "the admin's file stays"
	rm -r /etc/ibmpath
	nothing_is_left
}

"boot$boot"
