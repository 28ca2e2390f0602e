# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: lanes leave drained switches and cables with no fault, and the last way is refused
# vm: --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# quiet SWITCH COMMAND...: no lane sends anything across it meanwhile. IPoIB's ARP may.
quiet() {
	local count before

	fabric_count counters "$1"
	before=$count
	"${@:2}"
	fabric_count counters "$1"
	assert "((count - before <= $([[ $protocol == iser ]] && echo 500 || echo 0)))" "$1 is quiet"
}

reconnect() {
	lab disconnect
	disk=$(lab connect "$protocol" "${slow_links[@]}")
}

lab target "$protocol" 16
disk=$(lab connect "$protocol" "${slow_links[@]}")
fabric rate leaf0 40
light_load_start "$disk"

await_traffic spine0
ibmpath drain spine0
quiet spine0 await_traffic
await_group 'armed_without spine0'
assert_match "$(ibmpath status --json | jq -c .drains)" \
	'^.\{"name":"0x[0-9a-f]{16}","description":"spine0","label":"spine0"\}.$'

# Its port 1 is the cable to leaf0.
ibmpath drain spine1:1
quiet 'spine[01]' await_traffic
for last in spine2 leaf1 ini0 ini0:1; do
	assert_refused 'is the last way to group0' ibmpath drain $last
done
assert_refused 'no local adapter or port, and no switch in use' ibmpath drain spine9
assert_refused 'a drain is 0xGUID' ibmpath drain 0xspine
assert_refused 'is not drained' ibmpath undrain spine2
assert_eq "$(wc -l </sys/class/ib_mpath/drains/list)" 2
load_stop
counters_are 0 0 0 0

quiet 'spine[01]' reconnect
ibmpath undrain spine1:1
await_group 'all_lanes armed 2 && armed_without spine0'

# When all else fails, a drained way serves, and the status says so.
light_load_start "$disk"
ibmpath drain spine1
strike blackhole spine2
await_traffic 'spine[01]'
wait_for has_note undrained
assert_refused 'is not free yet.*still uses' ibmpath drain --timeout 1 spine1
fabric restore spine2
wait_for '! has_note undrained'

ibmpath undrain spine0
ibmpath undrain spine1
await_group three_spines
await_traffic spine0
load_stop
counters_are "$any" "$any" "$any" 0
