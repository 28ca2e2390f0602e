# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: ibmpath asks whether a switch is routed before each try for its first block
# vm: --icount --module tools/testing/selftests/modules/scripted_sa
# kernels: 6.12
# protocols: (srp)

# shellcheck source=tools/testing/selftests/lib/sa.sh
. "$SELFTESTS/lib/sa.sh"

script=/sys/module/scripted_sa/parameters

lab target srp 16
lab connect srp --stock >/dev/null
modprobe scripted_sa
use_scripted_sa

echo 2 >$script/lose_blocks
report=$(ibmpath doctor || true)
assert_eq "$(<$script/lose_blocks)" 0 "queries yet to be lost"
assert_eq "$(<$script/no_precheck)" 0 "queries without a route precheck"
assert_match "$report" 'spine[0-9]' "the route is traced all the same"
