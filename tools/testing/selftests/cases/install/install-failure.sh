# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a kernel whose modules did not build is reported with the cause, at its update and at boot
# vm: --distro installed
# kernels: 6.12
# protocols: (srp)

# shellcheck source=tools/testing/selftests/lib/distro.sh
. "$SELFTESTS/lib/distro.sh"

hook() {
	said=$(/etc/kernel/postinst.d/zz-ibmpath "$release" 2>&1)
}

boot1() {
	local source=(/usr/src/ib-mpath-*) build=/lib/modules/$release/build

	booted
	install_packages
	printf '%s\n' '[iser array]' 'target = iqn.2003-01.org.example:disk' >>$conf
	hook
	assert_eq "$said" '' "while all is well"

	dkms remove "ib-mpath/${source[0]##*-}" -k "$release"
	assert_refused '"cause": *"not-built"' ibmpath modules check --json
	mv "$build" /opt/headers
	hook
	assert_match "$said" "headers are missing.*linux-headers-.*do not boot Linux"
	mv /opt/headers "$build"

	find "${source[0]}"/drivers -name '*.c' -exec sed -i '1i #include <gone/from_this_kernel.h>' {} +
	assert_fails dkms build "ib-mpath/${source[0]##*-}" -k "$release"
	hook
	assert_match "$said" 'DKMS could not build them.*make.log.*from_this_kernel.h.*do not boot'
	assert_fails systemctl start ibmpath
	assert_eq "$(systemctl show -P ActiveState ibmpath)" failed
	wait_for '[[ $(journalctl -b -p err -o cat) == *"NO ib_mpath DISKS"*from_this_kernel.h* ]]'
}

"boot$boot"
