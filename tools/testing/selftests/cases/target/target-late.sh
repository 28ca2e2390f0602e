# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: a target that only its LUNs identify is armed, and its lanes are then left alone
# vm: --icount --mutate tools/testing/selftests/mutations/no-first-signs.sed
# kernels: 6.12
# protocols: (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target srp 8
lab connect srp >/dev/null
await_group 'three_spines && ! has_note unarmed'
logins=$(dmesg | grep -c 'up from')
nap 10
assert_eq "$(dmesg | grep -c 'up from')" "$logins" logins
