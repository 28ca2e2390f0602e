# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: copied requests are replayed when their lane dies, and leave nothing mapped
# vm: --icount --adapter connectx-3 --swiotlb
# kernels: 6.1
# protocols: (iser)

# shellcheck source=tools/testing/selftests/lib/swiotlb.sh
. "$SELFTESTS/lib/swiotlb.sh"

lab target "$protocol" 32
stop_sweeps
idle=$(<$pool/io_tlb_used)
disk=$(lab connect "$protocol" "${slow_links[@]}" apm=off)
fabric rate leaf0 25
load_start "$disk" "${verified[@]}" --name=unaligned "${unaligned[@]}" --size=2m --bs=64k \
	--iodepth=16 --rw=randwrite
await_traffic spine0
strike blackhole spine0
wait_for is lanes_lost 1
fabric restore spine0
await_traffic
await_traffic
load_stop
assert 'logged "$copied"'
counters_are 0 1 "$some" 0
lab disconnect
wait_for '(($(<$pool/io_tlb_used) == idle))'
