# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# description: a kernel warning fails a script that succeeds
# vm: --topology none --no-product --module tools/testing/selftests/modules/faults
# expect-status: 125
# expect-output: WARNING: .*faults

modprobe faults fault=warning
