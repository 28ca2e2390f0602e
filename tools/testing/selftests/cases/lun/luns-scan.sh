# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a scan of many LUNs is linear, and a LUN that is replaced during it, or during its checks, gets no write
# vm: --topology one-switch --lmc 0 --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

# connect LAST: finds LUNs 0 to LAST. Sets disk to LUN 1's.
connect() {
	export_up_to "$1"
	export_everywhere 1 "$lio/core/fileio_1/disk1"
	dmesg -C
	lab connect "$protocol" scan=manual scan_interval=off no_path_timeout=1 stall_ms=1000 \
		replay_ms=5000 >/dev/null
	wait_for at_rest "$1"
	has_lun 1
	disk=$found
}

no_write_passes() {
	assert_fails write_block "$disk" 0 X 2>/dev/null
	cmp -n 1M /run/lab/usurper /dev/zero
}

# Its probes would be counted, and would meet the unit attentions.
udevadm control --stop-exec-queue
lab target "$protocol" 16
file_backstore usurper 3b3a7d00 1
usurper=$backstore

echo "only a LUN that a scan finds reports the change, and the replaced one is idle"
connect 1
exec {held}<"$disk"
export_up_to 2
export_everywhere 1 "$usurper"
assert '! lun_lanes $disk refused' "nothing has noticed yet"
configure scan=auto
wait_for lun_lanes "$disk" refused
no_write_passes
exec {held}<&-
lab disconnect

echo "the same, with a write while the scan goes on"
connect 2
exec {held}<"$disk"
export_up_to 12
export_everywhere 1 "$usurper"
fabric rate target 1
configure scan=auto
watch_for 'has_lun 3'
no_write_passes &
watch_for "lun_lanes $disk refused || ! running $!"
has_lun 2
sg_reset --device --no-esc "$found"
assert '! exists $group/host*/target*/*:12' "the scan goes on"
fabric rate target 1000
wait $!
exec {held}<&-
lab disconnect

echo "an idle LUN is not checked for each that is found"
connect 12
export_up_to 32
port_count 0
before=$count
configure scan=auto
wait_for at_rest 32
configure scan=manual
port_count 0
assert "((count - before < 20))" "$((count - before)) commands to LUN 0 while 20 others were found"

echo "a second change, when the checks after the first have passed that LUN"
exec {held}<"$disk"
export_up_to 33
fabric rate target 1
port_count 0 32
last=$count
port_count 0 13
next=$count
has_lun 0
write_block "$found" 0 Z &
watch_for 'port_count 0 13; ((count > next))'
export_everywhere 1 "$usurper"
assert 'port_count 0 32; ((count == last))' "the checks go on"
fabric rate target 1000
wait $!
wait_for lun_lanes "$disk" refused
no_write_passes
