# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: idle groups cost a probe per lane per second and a query per port per minute; traps wake them
# vm: --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/sa.sh
. "$SELFTESTS/lib/sa.sh"

tracing=/sys/kernel/tracing
arrivals=$tracing/events/ib_mad/ib_mad_recv_done_handler

subscriptions() {
	saquery -C sm0 IIR | { grep -c 'InformInfoRecord dump' || true; }
}

lab target "$protocol" 32
lab connect "$protocol" >/dev/null
endpoint=$(lab endpoints "$protocol")
for n in 1 2; do
	add_group $n "$endpoint"
	group=${group%0}$n await_group three_spines
done
wait_for sa_port_is 'traps sm'
assert_eq "$(subscriptions)" 1 subscriptions
udevadm settle
# IPoIB asks for a path of its own, once, when the target's address is first confirmed.
[[ $protocol == srp ]] || nap 100

# The kernel's own tracepoint shows all that reaches the SA from this port, whoever sent it.
echo "mgmt_class == 3 && slid == $(($(<$ini_port/lid)))" >$arrivals/filter
echo mono >$tracing/trace_clock
echo 1 | tee $arrivals/enable >$tracing/events/ib_mpath/mpath_lane_probe/enable
nap 230
echo 0 >$tracing/events/enable
# The acknowledgments of an answer's segments have its query's ID. A route precheck and its
# query come together, and must be followed by a pause for each.
read -r lanes probe_gap queries query_gap < <(gawk '
	function note(kind, who, turns,   apart) {
		apart = who in last ? (now - last[who]) / turns : ""
		if (apart != "" && (!(kind in gap) || apart < gap[kind]))
			gap[kind] = apart
		last[who] = now
	}
	match($0, / ([0-9]+\.[0-9]+): /, m) { now = m[1] * 1000 }
	/mpath_lane_probe/ {
		lane = $(NF - 2) $(NF - 1)
		lanes += !(lane in last)
		note("probe", lane, 1)
	}
	match($0, /tid (0x[0-9a-f]+)/, m) && !tids[m[1]]++ {
		queries++
		if (!prechecked)
			note("query", "port", together)
		together = 1 + prechecked
		prechecked = / method 0x0*1 /
	}
	END { printf "%d %d %d %d\n", lanes, gap["probe"], queries, gap["query"] }
	' $tracing/trace)
echo "$lanes lanes, probes at least $probe_gap ms apart; $queries queries, $query_gap ms apart"
assert_eq "$lanes" 9 'lanes that were probed'
assert '((probe_gap >= 1000))'
assert '((queries >= 3 && query_gap >= 60000))'

# A link that none of ours uses: only the trap tells of it.
echo >$tracing/trace
echo 1 >$arrivals/enable
before=$(<$sa/answers)
fabric cut host1
wait_for sa_counts traps '> 0'
wait_for sa_counts answers "> $((before + 6))"
assert 'grep -q "method 0x86" $tracing/trace' 'the Report is acknowledged'
await_group three_spines

# A new SM has no subscriptions.
lab sm stop
lab sm start
wait_for '[[ $(subscriptions) == 1 ]]'
lab disconnect
wait_for '[[ $(subscriptions) == 0 ]]'
lab connect "$protocol" >/dev/null
wait_for sa_port_is 'traps sm'
udevadm settle
unload_product
assert_eq "$(subscriptions)" 0 'subscriptions after unloading'
