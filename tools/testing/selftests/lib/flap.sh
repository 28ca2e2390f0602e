# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# A path that keeps failing, on any fabric of two rails.

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# The product's own record of the last hold-down: from "held" to "up", in ms.
last_hold_down() {
	gawk '{ match($0, /([0-9.]+): mpath_path_health/, stamp) }
		/ held$/ && !held { held = stamp[1] }
		/ up$/ && held { printf "%d\n", (stamp[1] - held) * 1000; exit }' "$tracing/trace"
}

# flap RAIL PATHS: it fails under load, and returns.
flap() {
	light_load_start "$disk"
	await_traffic "$1"
	note_counters
	strike blackhole "$1"
	wait_for rose lanes_lost
	load_stop
	wait_for has_note "paths-down $2 of"
	: >"$tracing/trace"
	fabric restore "$1"
}

# flaps NAME PATHS: of the rails NAME0 and NAME1, the second fails three times with
# its PATHS, and each time stays unused for longer.
flaps() {
	local tracing=/sys/kernel/tracing rail=${1}1 disk hold least before

	lab target "$protocol" 16
	disk=$(lab connect "$protocol" "${slow_links[@]}")
	fabric rate "${1}0" 50
	fabric rate "$rail" 50
	echo 1 >$tracing/events/ib_mpath/mpath_path_health/enable
	configure policy=round-robin
	await_spread 2 2 2

	# This hold-down lasts until we end it, so it cannot pass between two polls.
	configure failback_ms=3600000
	flap "$rail" "$2"
	wait_for has_note paths-held
	fabric_count counters "${1}0"
	before=$count
	dd if="$disk" of=/dev/null bs=64k count=8 iflag=direct status=none
	fabric_count counters "${1}0"
	assert "((count >= $before + (512 << 10)))" "the other rail carries all I/O"
	configure failback_ms=1000
	await_spread 2 2 2

	for least in 2000 4000; do
		flap "$rail" "$2"
		await_spread 2 2 2
		hold=$(last_hold_down)
		echo "held down for $hold ms"
		# The product counts in jiffies.
		assert "((hold >= $least - 10))" "the hold-down doubles"
	done
	counters_are 0 3 "$some" 0
}
