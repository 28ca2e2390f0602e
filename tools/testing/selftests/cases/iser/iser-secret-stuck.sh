# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a reinstatement with CHAP waits as long as the target's disk, so LIO takes logins again afterwards
# vm: --topology dual-rail --lmc 0 --icount --module tools/testing/selftests/modules/holder
# adapters: connectx-3
# kernels: 6.1
# protocols: (iser)

# shellcheck source=tools/testing/selftests/lib/stale.sh
. "$SELFTESTS/lib/stale.sh"
# shellcheck source=tools/testing/selftests/lib/virtual.sh
. "$SELFTESTS/lib/virtual.sh"

# A later LIO ends such a login by a timer. The adapters' connection IDs are hidden, so the
# proof needs a login.
make_virtual ini0
make_virtual ini1
stale_target
read_tpgs
printf host >"${tpgs[0]}/auth/userid"
printf old >"${tpgs[0]}/auth/password"
echo 1 >"${tpgs[0]}/attrib/authentication"
stale_connect ,username=host,secret=6f6c64

hold_a strict fence_timeout=30 no_path_timeout=600
lose_a
# Longer than a lane may otherwise go without a reply.
nap 75
assert 'is lasting_holds 1'
settle 'waiting waiting' 'written written'
assert '! rose failures'
await_spread 2 2 2
