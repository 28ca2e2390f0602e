# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: at LMC 0 the disk works and the status says why it has no redundancy; then the LMC is raised
# vm: --lmc 0 --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 16
disk=$(lab connect "$protocol" fence_timeout=1)
moves_data "$disk"
assert_eq "$(status '[.redundancy, (.lanes[] | .apm, .alternate)]')" '["none","none",null]'
assert_match "$(status '[.single_points[] | .kind + " " + .description]')" '"switch spine.".*"link leaf'
noted lmc-zero 'LMC is 0'

# The remedy works, though it renumbers every LID under us.
lab sm stop
lab sm start --lmc 2
await_group 'three_spines && ! has_note .'
moves_data "$disk"
