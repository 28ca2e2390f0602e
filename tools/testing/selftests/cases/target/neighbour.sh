# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: a refused login is explained and retried; the stock initiator's session to the same disk is left alone
# vm: --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 16
stock=$(lab connect "$protocol" --stock)
read_tpgs

lab endpoints "$protocol" | sed "$misname; s/\$/,ports=ini0/" >"$add_target"
wait_for has_note "${unknown_note[0]}"
noted "${unknown_note[@]}"
echo 1 >"$group/delete"

disk=$(lab connect "$protocol" fence_timeout=1 duplicates=allow)
moves_data "$disk"
dd if="$stock" bs=3M count=1 iflag=direct status=none | cmp - /tmp/data
assert_fails logged "$stock_trouble"

# The target closes every channel, and refuses logins for a while.
echo 0 >"${tpgs[0]}/enable"
wait_for has_note "$disabled_note"
echo 1 >"${tpgs[0]}/enable"
await_group three_spines
moves_data "$disk"
