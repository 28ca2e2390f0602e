# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: after 50 failovers and a disconnect, the target has no session and no stuck thread
# vm: --topology dual-rail --lmc 0 --icount
# kernels: 6.12
# protocols: (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# target_has N: that many sessions, each with its two threads and its QP.
target_has() {
	local sessions

	mapfile -d '' sessions <"${tpgs[0]}/dynamic_sessions"
	((${#sessions[@]} == $1)) && qps_are "$1" "$1" &&
		(($(pgrep -c '^iscsi_t[rt]x$' || true) == 2 * $1))
}

lab target iser 16
read_tpgs
disk=$(lab connect iser "${slow_links[@]}" apm=off policy=round-robin)
configure fence_timeout=3600 failback_ms=1
await_spread 2 2 2
wait_for target_has 2
fabric rate sw0 10
fabric rate sw1 10
load_start "$disk" "${verified[@]}" --size=256k --bs=8k --rw=randwrite --iodepth=2 \
	--name=verified --name=unread --offset=4m --do_verify=0

nodes=(initiator0 initiator1 target0 target1)
for ((round = 0; round < 50; round++)); do
	node=${nodes[round % 4]}
	note_counters
	strike blackhole "$node"
	wait_for rose lanes_lost
	await_group true
	fabric restore "$node"
	await_spread 2 2 2
done
load_stop
counters_are 0 "$some" "$some" 0
assert '(($(<"$group/replays") >= 25 && $(<"$group/proofs") >= 10))' "the faults hit commands"
wait_for target_has 2

lab disconnect
wait_for target_has 0
# Every portal's login thread still answers, and lets itself be stopped.
lab connect iser >/dev/null
await_spread 2 2 2
lab disconnect
lab target stop
wait_for '! pgrep "^iscsi_(np|t[rt]x)$"'
