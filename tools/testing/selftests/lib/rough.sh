# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# Fabrics that fail halfway, under the default timers and in guest time.

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# A send queue that is fenced carries no probe, so its resend waits for one ACK timeout.
fence_ms=0
[[ $adapter != connectx-[34] ]] || fence_ms=268

# paced_start [FIO-OPTION]...: verified writes, few enough to spare the guest's CPU.
# shellcheck disable=SC2120
paced_start() {
	load_start "$disk" "${verified[@]}" --name=load --size=16m --bs=32k --rw=randwrite --iodepth=8 \
		--rate_iops=400 "$@"
}

# stalled_at_most MS WHAT: for the last load.
stalled_at_most() {
	local longest

	longest=$(load_longest)
	echo "$2: $longest ms"
	assert "((${longest%.*} < $1))" "$2: a request took $longest ms, and may take $1"
}

# rides_out NODE MS [SWITCH]: no request outlasts the silence by more than 300 ms. A lane that
# has just been silent may get no requests for a while, so it first waits for some on SWITCH.
rides_out() {
	paced_start
	[[ -z ${3-} ]] || await_traffic "$3"
	silence "$1" "$2"
	await_traffic
	load_stop
	stalled_at_most $((silent_ms + 300 + fence_ms)) "$silent_ms ms of silence"
	await_group true
}

# outage SECONDS NODE...: writes go on within a second of its end.
outage() {
	local node began

	paced_start
	for node in "${@:2}"; do strike blackhole "$node"; done
	began=${EPOCHREALTIME/./}
	nap "$1"
	for node in "${@:2}"; do fabric restore "$node"; done
	began=$(((${EPOCHREALTIME/./} - began) / 1000))
	await_traffic
	load_stop
	stalled_at_most $((began + 1000)) "an outage of $began ms"
	await_group true
}

# 16 MiB at once, written and read back, on a link of 25 Mbit/s: that takes the link's time, and
# costs no lane. Sent all together, the writes would outlast LIO's timer for their data.
deep_queue() {
	"${fio[@]}" --filename="$disk" --name=deep --size=16m --bs=1m --iodepth=16 --rw=write \
		--verify=xxhash --verify_state_save=0 --output-format=json --output=/tmp/load.json
	stalled_at_most 5800 "a deep queue"
	counters_are "$any" 0 0 0
}
