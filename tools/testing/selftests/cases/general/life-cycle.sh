# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: connect, migrate, replay, lose the adapter and unload, under KASAN, lockdep and kmemleak
# vm: --icount
# kernels: debug
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 16
stop_sweeps
# A migration must come well within LIO's Data-Out timer, of 3 s.
disk=$(lab connect "$protocol" failback_ms=100 fence_timeout=1 probe_ms=40 stall_ms=300 \
	replay_ms=1000)
fabric rate leaf0 20
# A job that verifies runs empty after each pass, so the other keeps every lane busy.
load_start "$disk" "${verified[@]}" --size=2m --rw=randwrite \
	--name=verified --bs=64k --iodepth=3 --name=unread --offset=4m --bs=32k --iodepth=9 --do_verify=0

strike blackhole spine0
wait_for '! is migrations 0'
await_group 'all_lanes armed 2'
assert 'is replays 0'

echo off >"$group/apm"
await_group 'all_lanes none'
fabric restore spine0
await_traffic spine1
strike blackhole spine1
wait_for '! is replays 0'
fabric restore spine1
await_traffic

fabric remove initiator
bring_back initiator
await_traffic
load_stop
counters_are "$some" "$some" "$some" 0

udevadm settle
unload_product
assert 'qps_are 0 "$any"'
