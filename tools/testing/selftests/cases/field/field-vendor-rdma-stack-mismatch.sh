# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: the build takes headers and symbol versions from a vendor's RDMA stack, or stops and says why
# vm: --distro vendor
# kernels: 6.12
# protocols: (iser)

# shellcheck source=tools/testing/selftests/lib/distro.sh
. "$SELFTESTS/lib/distro.sh"

boot1() {
	local tree=/usr/src/ofa_kernel/x86_64/$release

	booted
	install_packages
	assert_match "$(modinfo -n ib_core)" /updates/vendor/
	assert_match "$(modinfo -F rdma_stack ib_mpath)" ^vendor "the headers' mark"
	assert_match "$(modprobe --dump-modversions "$(modinfo -n ib_mpath)")" \
		$'0x4445464f\tib_create_qp_kernel'
	ibmpath modules check
	connect_for_good
	make_filesystem $link
	dirty first
	umount /data
	mount /data
	intact first
	umount /data
	unload

	# As if the vendor's stack had been installed after ours were built.
	cp /opt/built-for-stock/* "/lib/modules/$release/updates/dkms/"
	assert_refused 'another RDMA stack than that of /.*/vendor/ib_core.*ib_create_qp_kernel' \
		ibmpath start
	assert_refused '"cause": *"symbol-versions"' ibmpath modules check --json

	# Its headers are of another build of it.
	sed -i 's/^0x4445464f/0x4445464e/' "$tree/Module.symvers"
	assert_refused "loads a vendor's RDMA stack: .*/vendor/ib_core.*development package" \
		dpkg -i /opt/ib-mpath-dkms_*.deb
	assert_refused "DKMS could not build them.*loads a vendor's RDMA stack" ibmpath modules check
}

"boot$boot"
