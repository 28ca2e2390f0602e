# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a slow disk, a full target queue, a paused target and congestion kill no lane
# vm: --topology two-switch --lmc 0 --icount --module tools/testing/selftests/modules/holder
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# Far longer than stall_ms and replay_ms together, which have their defaults.
ordeal=3

# writes DEPTH: one verified pass, in the background.
writes() {
	"${fio[@]}" --filename="$disk" --name=writes --size=1m --bs=4k --rw=randwrite \
		--iodepth="$1" --verify=xxhash --verify_state_save=0 --randrepeat=0 >/dev/null &
	writer=$!
}

# outlasts COMMAND...: the writes wait out the ordeal, and end after the command.
outlasts() {
	nap $ordeal
	assert 'running $writer' "the writes were held up"
	"$@"
	wait $writer
	unharmed
}

unharmed() {
	counters_are "$any" 0 0 0
	assert 'is holds 0'
	await_spread 2 2 2
}

release() {
	echo 1 >$holder/release
}

in_flight() {
	local reads writes

	read -r reads writes <"/sys/block/${disk#/dev/}/inflight" && ((reads + writes >= $1))
}

use_holder
disk=$(lab connect "$protocol" failback_ms=10)
udevadm settle

for apm in on off; do
	configure apm=$apm
	await_spread 2 2 2

	echo "apm=$apm: a slow disk"
	echo 1 >$holder/all
	writes 4
	wait_for holder_has 4
	outlasts release

	echo "apm=$apm: a paused target"
	fabric pause target
	writes 4
	wait_for in_flight 4
	outlasts fabric resume target
done

echo "a full queue"
configure lanes=1
await_spread 1 1 1
echo 1 >$holder/all
writes 200
# The lane takes no more, and the rest wait for room on it.
wait_for 'holder_has $lane_depth && in_flight 128'
nap $ordeal
assert 'holder_has $lane_depth && spread 1 1 1'
configure lanes=auto
outlasts release

echo "congestion"
neighbour=$(lab connect "$protocol" --stock "${stock_patience[@]}")
fabric rate target:1 100
"${fio[@]}" --filename="$neighbour" --name=hog --offset=16m --size=8m --bs=1m --rw=rw \
	--iodepth=16 --time_based --runtime=1h >/dev/null &
hog=$!
await_traffic sw0
fabric rate target:2 200
light_load_start "$disk"
before=$(status '[.lanes[].bytes]')
nap $ordeal
assert_eq "$(status "[$before, [.lanes[].bytes]] | transpose | map(.[1] > .[0])")" '[true,true]' \
	"both lanes carried I/O"
load_stop
assert 'running $hog'
kill $hog
unharmed
