# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: from each host on leaf0 to each on leaf1: even spines, disjoint alternates, true routes
# vm: --initiator initiator --initiator host0 --initiator host2 --initiator host4 --target target --target host1 --target host3 --target host5
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# shellcheck source=tools/testing/selftests/lib/pairs.sh
. "$SELFTESTS/lib/pairs.sh"

check_all_pairs
