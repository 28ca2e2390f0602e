# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016
# description: ib_srp moves verified data through loss; adapters leave under load
# vm: --no-product --cpus 2

io() {
	fio --name=io --filename="$disk" --allow_file_create=0 --direct=1 --ioengine=libaio \
		--iodepth=16 --rw=randwrite --bsrange=512-1m --size=8m --minimal "$@"
}

leaf_bytes() {
	[[ $(fabric counters) =~ \"leaf0\":\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

await_traffic() {
	wait_for "((\$(leaf_bytes) > $(leaf_bytes) + (1 << 20)))"
}

lab target srp 16
disk=$(lab connect srp --stock tl_retry_count=7 queue_size=32 ch_count=2)
assert_eq "$(fabric qps)" '{"ini0": 2, "tgt0": 2, "sm0": 0}'

# The rate keeps the transfer going until the fault strikes.
fabric rate leaf0 20
io --verify=crc32c &
await_traffic
fabric blackhole leaf1
wait_for '[[ $(fabric drops) != *\"leaf1\":\ 0* ]]'
fabric restore leaf1
fabric rate leaf0 0
wait $!
assert "(($(leaf_bytes) >= 2 * 7 << 20))" "the data crossed the fabric both ways"

io --time_based --runtime=1h &>/dev/null &
await_traffic
fabric remove initiator
assert_fails wait $!
assert '[[ ! -e /sys/class/infiniband/ini0 ]]'
fabric remove target
fabric add initiator
fabric add target
wait_for '[[ $(cat /sys/class/infiniband/{ini,tgt}0/ports/1/state) == *ACTIVE*ACTIVE ]]'
assert_eq "$(fabric qps)" '{"ini0": 0, "tgt0": 0, "sm0": 0}'
