# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034
# A load in the background, and the fabric's view of it. For tests, benchmarks
# and the demo.

# shellcheck source=tools/testing/guest/lib/tally.sh
. /opt/test/lib/tally.sh

group=/sys/class/ib_mpath/group0
fio=(fio --allow_file_create=0 --direct=1 --ioengine=libaio --thread)
# fio checks which pass a block is from only when it loops, not when it is timed.
verified=(--verify=xxhash --verify_fatal=1 --randrepeat=0 --loops=1000000)

# load_start DISK FIO-OPTION...: returns once the load's data crosses the fabric.
load_start() {
	rm -f /tmp/load.stop
	"${fio[@]}" --filename="$1" --output-format=json --output=/tmp/load.json \
		--trigger-file=/tmp/load.stop --verify_state_save=0 "${@:2}" >&2 &
	load_pid=$!
	await_traffic
}

# Fails unless every job moved data, and none met an error or a mismatch.
load_stop() {
	running "$load_pid" || die "the load ended early: $(jq -c '[.jobs[].error]' /tmp/load.json)"
	: >/tmp/load.stop
	wait "$load_pid" || die "fio ended with status $?: $(head -n 20 /tmp/load.json)"
	sed -i '/^{/,$!d' /tmp/load.json
	# Each job has an error, and then the bytes of its reads, writes and trims.
	gawk '$1 == "\"error\"" { errors += $3; moved[++jobs] = 0 }
		$1 == "\"io_bytes\"" { moved[jobs] += $3 }
		END { for (job in moved) errors += !moved[job]; exit errors || !jobs }' \
		/tmp/load.json || die "the load met errors, or a job moved nothing"
}

# The longest that any request of the last load took, in milliseconds.
load_longest() {
	jq '[.jobs[] | .read, .write | .lat_ns.max] | max / 1e5 | round / 10' /tmp/load.json
}

# fabric_count counters|drops|qps [NODE]: sets count, to the sum over all nodes by default.
# NODE is a regular expression.
fabric_count() {
	local -A sums
	local keys key pattern="^\"${2:-.*}\"\$"

	tally_fabric "$1"
	count=0
	for key in "${keys[@]}"; do
		[[ ! $key =~ $pattern ]] || count=$((count + ${sums[$key]}))
	done
}

# await_traffic [SWITCH]: until it has forwarded more than a probe or a login would send.
# shellcheck disable=SC2120
await_traffic() {
	local count goal

	fabric_count counters "${1-}"
	# The sum over all switches counts a byte up to three times.
	goal=$((count + ($# ? 768 << 10 : 2 << 20)))
	poll "fabric_count counters ${1-}; ((count > goal))" || die "no traffic crosses ${1:-the fabric}"
}

# For a dead spine that must cost a lane. A sweep could route the lane round it in time.
stop_sweeps() {
	lab sm stop
	lab sm start sweep_interval=0
}

# strike blackhole|mute NODE: returns once the fault has eaten live traffic.
strike() {
	local count before

	fabric_count drops
	before=$count
	fabric "$1" "$2"
	poll 'fabric_count drops; ((count > before))' || die "the fault on $2 hit nothing"
}

# silence NODE MS: it loses everything for that long. Sets silent_ms to how long it really was.
silence() {
	local count before began seconds

	printf -v seconds %d.%03d $(($2 / 1000)) $(($2 % 1000))
	fabric_count drops
	before=$count
	fabric blackhole "$1"
	began=${EPOCHREALTIME/./}
	nap "$seconds"
	fabric restore "$1"
	silent_ms=$(((${EPOCHREALTIME/./} - began) / 1000))
	fabric_count drops
	((count > before)) || die "the silence of $1 hit nothing"
}

# is FILE VALUE, for the group's sysfs files.
is() {
	local value

	read -r value <"$group/$1" && [[ $value == "$2" ]]
}

# status FILTER: the group's status, through jq.
status() {
	ibmpath status --json | jq -cr ".groups[0] | $1"
}

# jq is slow to start under emulation, so ask it when something has changed, and
# otherwise only now and then.
status_holds() {
	local notes signs

	is settled 1 || return 1
	mapfile notes <"$group/notes"
	signs=("$group"/lane[0-9]* "${notes[*]}" $((SECONDS / 4)))
	[[ ${signs[*]} != "$last_signs" ]] || return 1
	last_signs=${signs[*]}
	[[ $(status ".settled and ($1)") == true ]] && return
	# It may have been unsettled for just that moment.
	is settled 1 || last_signs=''
	return 1
}

# await_status CONDITION: until the group has settled, and the jq CONDITION holds.
await_status() {
	local condition=$1 last_signs=''

	poll 'status_holds "$condition"' ||
		die "never became true: $1"$'\n'"$(ibmpath status; dmesg | grep ib_mpath | tail -n 40)"
}

# Conditions and filters for those two.
all_armed='all(.lanes[]; .state == "active" and .apm == "armed" and .alternate.health == "up")'
spines_of='def spines: [.there[], .back[] | .description | select(startswith("spine"))] | unique;'
on_three_spines="$spines_of $all_armed and ([.lanes[].primary | spines] | sort) ==
	[[\"spine0\"], [\"spine1\"], [\"spine2\"]]"
