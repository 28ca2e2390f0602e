# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: the example consumer stripes messages to a plain listener, migrates, and resends a dead lane's
# vm: --icount --module tools/testing/example
# kernels: 6.12

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

messages_are() {
	assert_match "$(<"$group/messages")" "^$some echoed $1 resent 0 damaged\$"
}

# Only for its IP addresses.
lab target iser 1
stop_sweeps
modprobe example_listener
assert_fails modprobe example_sender dest=10.0.0.2 2>/dev/null
assert 'logged "dest takes A.B.C.D:PORT"'

fabric rate leaf0 50
echo ini0 >/sys/module/ib_mpath/parameters/ports
modprobe example_sender dest=10.0.0.2:7777
configure stall_ms=100 replay_ms=500 failback_ms=100
await_group three_spines
for spine in spine{0,1,2}; do
	await_traffic "$spine"
done
assert_eq "$(status '[.protocol, .disks]')" '["example",[]]'

strike blackhole spine1
await_group 'armed_without spine1'
await_traffic
assert '! is migrations 0 && is lanes_lost 0'
messages_are 0

configure apm=off
await_group 'all_lanes none'
strike blackhole spine0
wait_for '! is lanes_lost 0'
await_traffic spine2
messages_are "$some"

rmmod example_sender
assert 'qps_are 0 "$any"'
