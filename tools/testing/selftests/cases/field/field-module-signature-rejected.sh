# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: signed modules load before and after a kernel update, and a refused signature is named
# vm: --distro signed
# kernels: 6.1
# protocols: (srp)

# shellcheck source=tools/testing/selftests/lib/distro.sh
. "$SELFTESTS/lib/distro.sh"

# sign KEY FILE
sign() {
	"/lib/modules/$release/build/scripts/sign-file" sha256 "$1".{key,pub} "$2"
}

all_are_signed_and_loaded() {
	local module

	assert_eq "$(</sys/module/module/parameters/sig_enforce)" Y
	for module in ib_mpath ib_mpath_{scsi,srp,iser}; do
		assert_eq "$(modinfo -F signer "$module")" Test
		assert_eq "$(<"/sys/module/$module/taint")" O "the taint of $module"
	done
}

boot1() {
	booted
	assert_match "$(</opt/dkms-before-update)" "^ib-mpath/[^,]*, ${release/+/.}, [^,]*: installed$"
	install_packages
	systemctl -q enable --now ibmpath
	all_are_signed_and_loaded
	next_boot reboot 6.12
}

boot2() {
	local file

	booted
	assert_match "$release" '^6\.12\.'
	all_are_signed_and_loaded
	sign /var/lib/dkms/mok /opt/test/softib.ko
	unload
	connect_for_good
	unload

	# The kernel reads only the last signature.
	openssl req -x509 -config /dev/null -newkey rsa:1024 -nodes -subj /CN=Stranger \
		-keyout /tmp/other.key -outform DER -out /tmp/other.pub 2>/dev/null
	for file in "/lib/modules/$release"/updates/dkms/*; do
		xz -dcf "$file" >/tmp/module
		sign /tmp/other /tmp/module
		cp /tmp/module "$file"
	done
	assert_fails systemctl start ibmpath
	wait_for '[[ $(journalctl -b -p err -o cat) == *"enforces module signatures"*Stranger*mokutil* ]]'
	assert_refused '"cause": *"signature"' ibmpath modules load --json
}

"boot$boot"
