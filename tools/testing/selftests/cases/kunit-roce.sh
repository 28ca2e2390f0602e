# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# description: the KUnit suite that needs an rxe device passes
# vm: --roce --cpus 2 --timeout 1800
# kernels: debug

# shellcheck source=tools/testing/selftests/kunit.sh
. "$SELFTESTS/kunit.sh"

run_kunit ib_mpath_roce_kunit
echo "$passed KUnit tests passed"
