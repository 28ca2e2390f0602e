# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a power-off fails I/O that waits for ever on a dead fabric, and flushes it on a live one
# vm: --distro installed
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/distro.sh
. "$SELFTESTS/lib/distro.sh"

boot1() {
	booted
	install_packages
	connect_for_good 'no_path_timeout = forever'
	make_filesystem $link
	kill_fabric
	next_boot poweroff
}

boot2() {
	booted
	last_shutdown_failed_io
	dirty kept
	next_boot poweroff
}

boot3() {
	booted
	last_shutdown_was_clean
	intact kept
}

"boot$boot"
