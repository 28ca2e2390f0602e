# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# description: a failing command ends a case and is named
# vm: --topology none --no-product --icount
# kernels: 6.12
# expect-status: 1
# expect-output: ^FAIL: runner-failure.sh:[0-9]+: status 1 from: test -e /absent$

wait_for test -d /tmp
test -e /absent
exit 0
