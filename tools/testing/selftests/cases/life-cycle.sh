# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: connect, migrate, replay, lose the adapter and unload, under KASAN, lockdep and kmemleak
# vm: --cpus 2
# kernels: debug

# shellcheck source=tools/testing/selftests/mpath.sh
. "$SELFTESTS/mpath.sh"

lab target srp 16
disk=$(lab connect srp failback_ms=100 fence_timeout=1 replay_ms=4000)
fabric rate leaf0 20
load_start "$disk" "${verified[@]}" --name=load --size=2m --bs=64k --rw=randwrite --iodepth=8

strike blackhole spine0
wait_for '! is migrations 0'
await_status "$all_armed and (.lanes | length) == 2"
assert 'is replays 0'

echo off >"$group/apm"
await_status 'all(.lanes[]; .apm == "none")'
fabric restore spine0
await_traffic spine1
strike blackhole spine1
wait_for '! is replays 0'
fabric restore spine1
await_traffic

fabric remove initiator
fabric add initiator
await_traffic
load_stop
counters_are "$some" "$some" "$some" 0

udevadm settle
unload_product
assert_match "$(fabric qps)" '"ini0": 0'
