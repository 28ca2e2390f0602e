# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# What the initiator's adapters do for a load.

declare -A work

# add_work SIGN
add_work() {
	local line name stat

	while read -r line; do
		[[ $line == *'"ini'* ]] || continue
		for name in send_wrs send_doorbells interrupts registrations; do
			[[ $line =~ \"$name\":\ ([0-9]+) ]]
			work[$name]=$((${work[$name]-0} + $1 * BASH_REMATCH[1]))
		done
	done </proc/softib/work
	read -ra stat <"/sys/block/${disk#/dev/}/stat"
	work[requests]=$((${work[requests]-0} + $1 * (stat[0] + stat[4])))
}

# count_work COMMAND...: sets work to the counts while it runs.
count_work() {
	work=()
	add_work -1
	"$@"
	add_work 1
}

# in_100 NAME TEST: the count for 100 requests passes the arithmetic test.
in_100() {
	assert "((100 * ${work[$1]} / ${work[requests]} $2))" "$1 for ${work[requests]} requests"
}

# until_copied COMMAND...: repeats it until its requests have buffers, and need no registration.
until_copied() {
	local rounds=0

	while count_work "$@"; ((100 * work[registrations] > work[requests])); do
		((++rounds < 20)) || fail "${work[requests]} requests still took ${work[registrations]} registrations"
	done
}

# in_flight: sets flying to the disk's requests that the driver has.
in_flight() {
	local reads writes

	read -r reads writes <"/sys/block/${disk#/dev/}/inflight"
	flying=$((reads + writes))
}
