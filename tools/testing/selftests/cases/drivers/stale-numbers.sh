# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: QP numbers that either end uses again hold up no login and no proof
# vm: --icount
# kernels: 6.12
# protocols: iser srp

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

rejections() {
	cat /sys/class/infiniband/ini0/ports/1/cm_rx_msgs/rej
}

lab target "$protocol" 16
lab connect "$protocol" apm=off >/dev/null
await_no_dead_channel

echo "a new group does not know which numbers the target still has"
fabric mute initiator
echo force >"$group/delete"
fabric restore initiator
assert 'qps_are 0 3' "the target has kept the connections"
disk=$(lab connect "$protocol" "${slow_links[@]}" apm=off)
await_group 'all_lanes none 3'
rejected=$(rejections)
assert '((rejected))' "the target knew a number"
assert '! logged "cannot (connect|settle)"'

echo "two lanes die, and each login finds a number that one of them had"
configure fence_timeout=3600
fabric rate leaf0 40
load_start "$disk" "${verified[@]}" --name=writes --size=1m --bs=32k --rw=randwrite --iodepth=12 \
	--do_verify=0 --name=verified --offset=4m --size=256k --bs=32k --rw=randwrite
fabric blackhole spine1
strike blackhole spine0
wait_for is proofs 2
await_traffic
fabric restore spine0
fabric restore spine1
await_group 'all_lanes none 3'
load_stop
assert_eq "$(rejections)" "$rejected" "rejections"
longest=$(load_longest)
# 600 ms of silence, and less than that for the slow link and a login. SRP's proof also waits
# 2.3 s for the target's timewait, and a stale number would cost another of those.
limit=1200
[[ $protocol != srp ]] || limit=3500
assert '((${longest%.*} < limit))' "$longest ms"

if [[ $protocol == srp ]]; then
	echo "the target restarts, and offers the numbers of lanes that await their proofs"
	light_load_start "$disk"
	note_counters
	lab target stop
	wait_for rose holds
	lab target srp
	wait_for rose proofs
	await_group 'all_lanes none 3'
	await_traffic
	load_stop
fi
