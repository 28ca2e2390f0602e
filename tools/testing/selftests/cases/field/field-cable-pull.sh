# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a cable is pulled 200 times under deep queues, while sends and registrations fail now and then
# vm: --topology dual-rail --lmc 0 --icount
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 16
disk=$(lab connect "$protocol" failback_ms=0 fence=range fence_timeout=1 no_path_timeout=forever)
fabric rate sw0 20
fabric rate sw1 20
load_start "$disk" "${verified[@]}" --size=1m --bs=8k --iodepth=32 --name=writes --rw=randwrite
fabric spoil ini0 997
fabric spoil ini1 499

RANDOM=1
for ((pull = 0; pull < 200; pull++)); do
	fabric cut initiator1
	nap "0.$((RANDOM % 3))$((RANDOM % 10))"
	fabric restore initiator1
	nap "0.$((RANDOM % 4))$((RANDOM % 10))"
done
fabric spoil ini0 0
fabric spoil ini1 0

await_spread 2 2 2
await_traffic sw1
load_stop
counters_are "$any" "$some" "$some" 0
assert 'logged "cannot post a send"' "a send failed"
assert "[[ \$(</sys/block/${disk#/dev/}/inflight) =~ ^\ *0\ +0$ ]]" "nothing is in flight"
