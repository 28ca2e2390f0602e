# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a silence of up to a second stalls no request for 300 ms more, and costs no lane that has no proof
# vm: --topology dual-rail --lmc 0 --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/rough.sh
. "$SELFTESTS/lib/rough.sh"

lab target "$protocol" 16
disk=$(lab connect "$protocol" prove=off)
for ms in 70 280 1000; do
	rides_out target1 $ms
done
counters_are 0 0 0 0

echo "with a proof at hand the lane is given up, but not twice for nothing"
configure prove=on
rides_out target1 110 sw1
counters_are 0 1 "$some" 0
rides_out target1 110
counters_are 0 1 "$some" 0
