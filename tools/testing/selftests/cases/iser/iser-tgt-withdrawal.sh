# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: tgt survives a connection request that is given up while it prepares to accept it
# vm: --topology dual-rail --lmc 0 --icount
# adapters: connectx-6
# kernels: 6.12
# protocols: (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target iser --tgt 16
tgtd=$(</run/lab/tgtd.pid)
endpoints=$(lab endpoints iser)
disk=$(lab connect iser ports=ini0 lanes=1)
await_no_dead_channel
udevadm settle

slow_firmware() {
	fabric habit tgt0 command-ms "$1"
	fabric habit tgt1 command-ms "$1"
}

# stop_before_accept COMMAND...: which sends a request. tgtd stops once it has made the QP.
stop_before_accept() {
	local count before

	fabric_count qps 'tgt[0-9]'
	before=$count
	slow_firmware 500
	"$@"
	wait_for '! qps_are "$any" $before'
	nap 0.1
	kill -STOP "$tgtd"
	slow_firmware 0
}

# This event ends a request that tgtd has accepted in vain. It keeps the QP, beside our one lane's.
more_were_accepted() {
	unconfirmed=$(grep -c EVENT_UNREACHABLE /run/lab/tgtd.log) &&
		((unconfirmed > $1)) && qps_are 1 $((unconfirmed + 1))
}

goes_on() {
	kill -CONT "$tgtd"
	wait_for "! running $tgtd || more_were_accepted ${unconfirmed-0}"
	running "$tgtd" || fail "tgtd has died: $(tail -n 3 /run/lab/tgtd.log)"
	moves_data "$disk"
}

discover() {
	ibmpath discover iser "${endpoints##*dest=}" --ports ini1 --timeout 3 &>/tmp/discovery &
}

trap 'kill -CONT "$tgtd" || true' EXIT

stop_before_accept configure ports=ini0+ini1 lanes=2
fabric remove initiator1
assert 'logged "cannot connect from ini1.*being removed"'
configure lanes=1 ports=ini0
goes_on
fabric add initiator1
wait_for ports_active
lab target iser --tgt

stop_before_accept configure ports=ini0+ini1 lanes=2
configure lanes=1 ports=ini0
await_group 'all_lanes armed 1 || all_lanes none 1'
goes_on

# Its timeout disconnects a group.
stop_before_accept discover
assert_fails wait $!
assert_match "$(</tmp/discovery)" 'no answer'
wait_for '! exists /sys/class/ib_mpath/discovery[0-9]*'
goes_on

configure ports=ini0+ini1 lanes=2
await_spread 2 2 2
counters_are 0 0 0 0
