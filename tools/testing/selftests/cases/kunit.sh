# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# description: every KUnit suite of the product that needs no device passes
# vm: --topology none --cpus 2 --timeout 1800
# kernels: debug

# shellcheck source=tools/testing/selftests/kunit.sh
. "$SELFTESTS/kunit.sh"

shopt -s nullglob
for module in /lib/modules/*/extra/*_kunit.ko; do
	module=${module##*/}
	[[ $module == ib_mpath_roce_kunit.ko ]] || run_kunit "${module%.ko}"
done
((passed)) || fail "there is no KUnit module"
echo "$passed KUnit tests passed"
