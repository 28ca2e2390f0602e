# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: one disk over two RoCE links, by IPv4 and IPv6, outlives dead links and devices
# vm: --roce --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# stripes_by ENDPOINT...: a group of those moves data over both links.
stripes_by() {
	local endpoint link
	local -A before

	for endpoint; do
		echo "$endpoint,ports=ini0+ini1" >"$add_target"
	done
	await_disk
	await_spread 2 2 2
	for link in link{0,1}; do
		fabric_count counters "$link"
		before[$link]=$count
	done
	moves_data "$disk"
	# A single burst after a pause takes only the first port to be checked.
	dd if="$disk" bs=128k count=24 iflag=direct status=none | cmp - /tmp/data
	for link in link{0,1}; do
		fabric_count counters "$link"
		assert "((count > ${before[$link]} + (1 << 20)))" "bytes on $link"
	done
}

# survives FAULT PLACE: the load's commands on that link go to the other.
survives() {
	local side=${2: -1}

	echo "$*"
	light_load_start "$disk"
	await_traffic "link$side"
	note_counters
	# A cut kills the lane at once, and could find it empty. So first let commands get stuck.
	if [[ $1 == cut ]]; then
		strike blackhole "$2"
		wait_for 'grep -qsx suspect "$group"/lane[0-9]*/state || rose lanes_lost'
	fi
	if [[ $1 == @(blackhole|mute) ]]; then strike "$@"; else fabric "$@"; fi
	wait_for rose lanes_lost
	# A removal takes its time, in which the lane may run empty.
	[[ $1 == remove ]] || wait_for rose replays
	await_traffic "link$((!side))"
	load_stop
	if [[ $1 == remove ]]; then
		bring_back "$2"
	else
		fabric restore "$2"
	fi
	await_spread 2 2 2
	await_no_dead_channel
}

lab target "$protocol" 16
mapfile -t ipv4 < <(lab endpoints "$protocol" | sed 's/,src=[^,]*//')
mapfile -t ipv6 < <(lab endpoints "$protocol" --ipv6 | sed 's/,src=[^,]*//')

stripes_by "${ipv4[@]}"
assert_eq "$(status '[.lanes[].primary.source] | sort')" '["10.0.0.1","10.0.1.1"]'
lab disconnect
stripes_by "${ipv6[0]},src=[fd00::1]" "${ipv6[1]}"
assert_eq "$(status '[.lanes[].primary.source] | sort')" '["fd00:0:0:1::1","fd00::1"]'
lab disconnect

# A crash leaves both channels behind, for the next logins to the same endpoints to clear.
mixed=("${ipv4[0]},src=10.0.0.1" "${ipv6[1]},src=[fd00:0:0:1::1]")
stripes_by "${mixed[@]}"
udevadm settle
fabric blackhole link0
fabric blackhole link1
unload_product
assert 'qps_are 0 2'
fabric restore link0
fabric restore link1
modprobe "ib_mpath_$protocol"

stripes_by "${mixed[@]}"
await_no_dead_channel
configure "${slow_links[@]}"
await_spread 2 2 2
fabric rate link0 50
fabric rate link1 50
survives blackhole link0
survives mute tgt1
survives cut link1
survives remove ini0
survives remove tgt1
fabric rate link0 0
fabric rate link1 0
moves_data "$disk"
counters_are 0 5 "$some" 0
