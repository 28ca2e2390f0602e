# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: an SA that is busy, redirects, loops, is silent, reroutes unannounced, or sends damaged records
# vm: --icount --module tools/testing/selftests/modules/scripted_sa
# kernels: 6.12
# protocols: srp

# shellcheck source=tools/testing/selftests/lib/sa.sh
. "$SELFTESTS/lib/sa.sh"

script=/sys/module/scripted_sa/parameters
node=0x11 link=0x20 table=0x15 path=0x35

# Sets log to "WHERE:TID" for each request since the last script, and tids to the distinct IDs.
read_log() {
	local entry

	read -rd '' -a log <$script/log || true
	tids=()
	for entry in "${log[@]#*:}"; do
		[[ " ${tids[*]} " == *" $entry "* ]] || tids+=("$entry")
	done
}

# play PARAMETER=VALUE...: and has the group ask everything again.
play() {
	local setting

	for setting in "$@" log=; do
		echo "${setting#*=}" >"$script/${setting%%=*}"
	done
	echo 1 >"$group/rescan"
}

healthy() {
	await_group 'three_spines && ! has_note "stale|untraced"'
	read_log
}

# complains NOTE PARAMETER=VALUE...
complains() {
	local note=$1

	play "${@:2}"
	await_group 'has_note "$note"'
	read_log
}

lab target srp 32
modprobe scripted_sa
switches=$(ibswitches -C sm0)
sm_lid=$(($(<$ini_port/sm_lid)))
use_scripted_sa
disk=$(lab connect srp)
healthy

play busy=2
healthy
assert_match "${log[*]}" "^(qp1:${tids[0]} ){3}qp1:${tids[1]}" 'one ID through BUSY'
assert 'sa_counts busy "== 2"'
assert 'sa_port_is "no-traps sm"' 'this SA takes no subscription'

play qp1=to-own
healthy
assert_match "${log[*]}" "^qp1:${tids[0]} own:${tids[0]}( own:[0-9a-f]+){5,}\$" 'redirected once'
assert 'sa_port_is "* $lid:$(<$script/qpn)"'

play own=silent qp1=serve
healthy
assert_match "${log[*]}" "^own:${tids[0]} qp1:${tids[0]}( qp1:[0-9a-f]+){5,}\$" 'back to the SM'
assert 'sa_counts redirects_dropped "== 1"'

# The SM reroutes and says nothing: leaf0 now sends everything for the target to one spine.
distinct '^there [^ ]+ [0-9]+ ([0-9]+) leaf0$' "$group"/lane[0-9]*/primary
up=${found[0]}
echo "$table,0,$(lid_of leaf0),$((8 + lid % 64)),4,$up" >$script/damage
WAIT_LIMIT=200 wait_for 'read_lanes; distinct "^there .* (spine.)$" "${lanes[@]/%//primary}"; ((${#found[@]} == 1))'
assert 'sa_counts checks "> 0" && sa_counts changes "> 0" && is redundancy partial'
play damage=0
healthy

# A path query may be under way. After this, each ends at its first request.
complains 'stale.*redirections loop' qp1=to-own own=to-qp1
complains 'stale.*redirections loop'
assert_match "${log[*]}" "^((qp1|own):${tids[0]} ?){5,10}\$" 'a loop ends'
complains 'stale.*cannot be followed' qp1=to-multicast
assert 'sa_port_is "* sm"'

complains 'stale.*does not answer' qp1=silent own=serve
first=${tids[0]}
assert "[[ '${log[*]}' == *$first*$first*$first*$first* ]]" 'four tries'
assert 'three_spines' 'the routes keep serving'
moves_data "$disk"
play
wait_for 'read_log; ((${#log[@]}))'
assert_eq "${tids[*]}" "$first" 'the ID of a query that timed out'

# Two more groups want the same paths, and six want others.
endpoint=$(lab endpoints srp) coalesced=$(<$sa/coalesced)
for n in 1 2; do
	add_group $n "$endpoint"
done
wait_for sa_counts coalesced "> $((coalesced + 1))"
for n in 3 4 5 6 7 8; do
	add_group $n "${endpoint/service_id=0/service_id=$n}"
done
wait_for 'read_log; ((${#tids[@]} >= 4))'
wait_for "read_log; [[ \${log[*]} == *${tids[3]}*${tids[3]}* ]]"
assert '((${#tids[@]} <= 5))' 'four in flight, and one in the place of the first'
for n in {1..8}; do
	echo 1 >"${group%0}$n/delete"
done
play qp1=serve
healthy
complains 'stale.*cannot be followed' qp1=to-multicast
play qp1=serve
healthy

# ATTRIBUTE,CHOP,LID,OFFSET,LENGTH,VALUE
leaf1=$(lid_of leaf1)
while read -r damage note; do
	complains "$note" "damage=$damage"
	[[ $note == stale* ]] || assert 'is redundancy unverified'
done <<END
$path,8,0,0,0,0 stale.*malformed
$path,0,0,8,16,1 stale.*knows no path
$node,8,0,0,0,0 untraced.*malformed
$link,99999,0,0,0,0 untraced.*withholds
$link,0,$leaf1,2,1,$up untraced.*(malformed|leads nowhere)
$table,3,0,0,0,0 untraced.*malformed
$table,0,0,2,2,1 untraced.*malformed
$table,0,$leaf1,8,64,255 untraced.*leads nowhere
$table,0,$leaf1,8,64,$up untraced.*route loops
END
moves_data "$disk"

play damage=0 qp1=to-sm
healthy
assert "sa_port_is '* $sm_lid:1'" 'another node'
play
healthy
assert_eq "${log[*]}" '' 'the redirection is cached'
moves_data "$disk"
counters_are 0 0 0 0
