# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a second disk comes while a write is held, which stops no other write and lets none through early
# vm: --topology dual-rail --lmc 0 --icount --module tools/testing/selftests/modules/holder
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/stale.sh
. "$SELFTESTS/lib/stale.sh"
# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

# It freezes the first disk's queue, so the held write must give its tag back.
second_disk_comes() {
	lose_a
	wait_for rose replays
	nap 1
	export_everywhere 1 "$backstore"
	wait_for has_lun 1
	# It meets the unit attention for that, and must not wait for the held write.
	put B 100 &
	wait_for "! running $!"
	wait $!
}

second_disk_goes() {
	withdraw_lun 1
	wait_for '! exists "$group"/host*/target*/*:1'
}

stale_target
file_backstore other 00000001 1
stale_connect ,scan_interval=1

hold_a strict
second_disk_comes
settle 'waiting waiting' 'written written'
second_disk_goes

hold_a range
second_disk_comes
settle 'written waiting' 'written written'
