# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# description: a script that hangs is stopped
# vm: --topology none --no-product --timeout 15
# kernels: 6.12
# expect-status: 124
# expect-output: timed out

sleep infinity
