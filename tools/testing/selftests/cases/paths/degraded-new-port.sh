# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: a port that is added while the SA is away is named in the status, and joins later
# vm: --icount --topology dual-rail --lmc 0
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 32
disk=$(lab connect "$protocol" ports=ini0)
lab sm stop
echo ini0+ini1 >"$group/ports"
wait_for has_note 'no-path ini1:1 to [^ ]* (the SA does not answer|its address does not resolve)'
moves_data "$disk"

lab sm start
await_group 'spread 2 2 2 && ! has_note no-path'
moves_data "$disk"
