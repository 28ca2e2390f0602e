# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016
# description: cuts bring events, traps and new routes; blackholes are silent; loss follows its seed; rates are shared; delays pipeline
# vm: --no-product --icount
# kernels: 6.12

# shellcheck source=tools/testing/guest/lib/load.sh
. /opt/test/lib/load.sh

port=/sys/class/infiniband/tgt0/ports/1
from=$(($(</sys/class/infiniband/ini0/ports/1/lid)))
to=$(($(<$port/lid)))

fabric blackhole target:1
assert_fails smpquery -C ini0 nodedesc $to &>/dev/null
assert_eq "$(<$port/state)" '4: ACTIVE'
fabric restore target:1
assert_match "$(smpquery -C ini0 nodedesc $to)" 'target$'
assert_fails grep -q 'num:128' /run/lab/opensm.log

assert_match "$(ibtracert $from $to)" '"(spine[012])"'
spine=${BASH_REMATCH[1]}
fabric cut "$spine"
wait_for grep -q 'num:128' /run/lab/opensm.log
wait_for 'route=$(ibtracert $from $to 2>&1)'
assert '[[ $route == *spine* && $route != *$spine* ]]' "the route avoids the cut"
fabric restore "$spine"

fabric cut leaf1:1
assert_eq "$(<$port/state)" '1: DOWN'
fabric restore target:1
wait_for '[[ $(<$port/state) == *ACTIVE ]]'

# Two connections share one link. Guest time makes their rates exact.
lab target srp 16
lab connect srp --stock-dm >/dev/null
fabric rate target:1 800
rates=$(fio --allow_file_create=0 --direct=1 --ioengine=libaio --rw=read --time_based \
	--runtime=300ms --output-format=json \
	--name=deep --filename=/dev/sda --bs=1m --iodepth=4 \
	--name=shallow --filename=/dev/sdb --bs=128k --iodepth=2 |
	jq -r '[.jobs[].read.bw_bytes * 8 / 1e6 | floor] | join(" ")')
echo "Mbit/s: $rates"
read -r deep shallow <<<"$rates"
assert "(($shallow >= 360 && $shallow <= 410))" "half of the link"
# The deep queue has the link to itself while it drains.
assert "(($deep >= 360 && $deep <= 520))" "the other half"

# reads DEPTH: prints the microseconds from the end of one read to that of the next.
reads() {
	fio --allow_file_create=0 --direct=1 --ioengine=libaio --name=reads --filename=/dev/sda \
		--bs=512 --iodepth="$1" --size=1m --output-format=json | jq '1e6 / .jobs[0].read.iops | round'
}

# A fence would make each read wait for the one before it.
fabric habit initiator fence off
fabric rate target:1 0
assert_refused 'at most 1000000' fabric delay target 1000001
none=$(reads 1)
# The copy and the timer cost the guest time of their own, whatever the delay.
fabric delay target:1 50
near=("$(reads 1)" "$(reads 48)")
fabric delay initiator 150
far=("$(reads 1)" "$(reads 48)")
echo "microseconds for each read: $none; over one delay ${near[*]}; over two ${far[*]}"
assert "((near[0] - none >= 90))" "twice the first link's delay"
assert "((far[0] - near[0] >= 280 && far[0] - near[0] <= 320))" "twice the second link's"
assert "((far[1] * 100 <= near[1] * 105))" "a deep queue hides the delay"

# Delayed packets are lost and resent, and the delay ends with some in flight.
load_start /dev/sda --name=load --rw=randwrite --bs=64k --iodepth=16 --size=1m "${verified[@]}"
silence leaf1 1
await_traffic
fabric delay target 0
fabric delay initiator 0
await_traffic
load_stop
assert "(($(reads 1) <= none + 5))" "the delay has ended"

# A digit for each of eight seeds: 1 if an SMP, or its answer, counts as lost.
losses() {
	local seed before count

	for seed in {1..8}; do
		fabric seed "$seed"
		fabric_count drops target
		before=$count
		smpquery -C ini0 -t 20 nodedesc $to &>/dev/null || true
		fabric_count drops target
		printf %d $((count > before))
	done
}

# Any other packet would use up a random number.
lab disconnect
lab sm stop
assert_refused 'more than 100' fabric lose target 100.1
assert_refused 'not a percentage' fabric lose target 1e-3
fabric lose target:1 30
lost=$(losses)
assert_match "$lost" '01|10' "some are lost"
assert_eq "$(losses)" "$lost" "the same seeds"
fabric restore target
assert_eq "$(losses)" 00000000
