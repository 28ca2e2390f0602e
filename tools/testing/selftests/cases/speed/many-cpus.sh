# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: busy CPUs get lanes of their own on every path, within their target's budget
# vm: --topology two-switch --lmc 0 --cpus 2
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

budget=/sys/module/ib_mpath/parameters/target_lanes
tracing=/sys/kernel/tracing
small=("${verified[@]}" --rw=randwrite --bs=4k --size=1m --iodepth=8)

has_lanes() {
	local lanes others

	read_lanes
	((${#lanes[@]} == $1 && !others))
}

# Sets shared to the lanes on which both CPUs have sent or taken replies, of those that were used.
sample_sharing() {
	local used

	echo >$tracing/trace
	echo 1 >$tracing/tracing_on
	await_traffic
	echo 0 >$tracing/tracing_on
	read -r shared used < <(gawk 'match($0, /\[00([01])\].* lane=(.*)/, m) { on[m[2]][m[1]]++ }
		END { for (lane in on) n += length(on[lane]) > 1; print n + 0, length(on) }' $tracing/trace)
	((used == 4)) || shared=unknown
}

lab target "$protocol" 16
disk=$(lab connect "$protocol")
await_group 'has_lanes 2'
mountpoint -q $tracing || mount -t tracefs none $tracing
echo 0 >$tracing/tracing_on
printf 'p %s lane=$arg1\n' mpath_data_map mpath_scsi_replied >$tracing/kprobe_events

echo "one busy CPU uses both paths"
load_start "$disk" "${small[@]}" --name=one --cpus_allowed=1
for round in {1..3}; do
	await_traffic sw0
	await_traffic sw1
done
load_stop
assert 'has_lanes 2'

echo "two get a lane on each, and do not meet"
load_start "$disk" "${small[@]}" --name=zero --cpus_allowed=0 --name=one --cpus_allowed=1 --offset=4m
await_group 'has_lanes 4'
echo 1 >$tracing/events/kprobes/enable
wait_for 'sample_sharing; [[ $shared == 0 ]]'
echo 0 >$tracing/events/kprobes/enable

echo "another group to that target counts against its budget"
echo 5 >$budget
endpoint=$(lab endpoints "$protocol" | sed -n 1p)
case $protocol in
srp) endpoint+=,initiator_ext=1 ;;
iser) endpoint=${endpoint/lab:initiator/lab:other} ;;
esac
echo "$endpoint,group=other,scan=manual,lanes=2" >"/sys/class/ib_mpath/$protocol/add_target"
await_group 'has_lanes 2'
echo 6 >$budget
await_group 'has_lanes 4'

echo "a switch dies under them"
strike blackhole sw1
wait_for '! is migrations 0 || ! is lanes_lost 0'
await_traffic
fabric restore sw1
load_stop
assert 'is failures 0'
