# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: a refused login is explained and retried; ib_srp's session to the same disk is left alone
# vm: --icount
# kernels: 6.12

# shellcheck source=tools/testing/selftests/mpath.sh
. "$SELFTESTS/mpath.sh"

lab target srp 16
stock=$(lab connect srp --stock)
tpg=("$lio"/srpt/*:*/tpgt_1)

lab endpoints srp | sed 's/id_ext=0/id_ext=1/; s/$/,ports=ini0/' >"$add_target"
wait_for has_note no-login
noted no-login 'no such id_ext and ioc_guid'
echo 1 >"$group/delete"

disk=$(lab connect srp fence_timeout=1)
moves_data "$disk"
dd if="$stock" bs=3M count=1 iflag=direct status=none | cmp - /tmp/data
assert_fails logged 'Relogin|ib_srp: (failed|reconnect|connection closed)'

# The target closes every channel, and refuses logins for a while.
echo 0 >"${tpg[0]}/enable"
wait_for has_note 'no-login.*not enabled'
echo 1 >"${tpg[0]}/enable"
await_status "$on_three_spines"
moves_data "$disk"
