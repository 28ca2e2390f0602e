# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: without APM a dead spine costs a lane, and its reads and writes are replayed
# vm: --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 32
stop_sweeps
disk=$(lab connect "$protocol" "${slow_links[@]}" apm=off)
fabric rate leaf0 25
# The other writers spend half their time reading back, and a fault may find none writing.
mixed_load_start "$disk" --name=unread --offset=24m --bs=32k --rw=randwrite --iodepth=12 \
	--do_verify=0

lost=0
for fault in 'blackhole spine0' 'mute spine1' 'blackhole spine2'; do
	await_traffic "${fault#* }"
	# The QP is stopped even if the driver finds no memory for that at first.
	((lost != 1)) || fabric habit ini0 refusals 3
	# shellcheck disable=SC2086 # two words
	strike $fault
	wait_for is lanes_lost $((++lost))
	await_traffic
	# After a shorter fault, the next silent lane would be given more time.
	nap 2.1
	fabric restore "${fault#* }"
	await_group 'all_lanes none 3 && ! has_note paths-'
done
load_stop
assert_match "$(fabric habits | grep '^ini0')" ' refusals=0 '
counters_are 0 3 "$some" 0
assert '! is holds 0' "writes were in doubt"
