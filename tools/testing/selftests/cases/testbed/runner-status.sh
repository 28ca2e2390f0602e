# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# description: the script's output and exit status reach the host
# vm: --topology none --no-product
# expect-status: 42
# expect-output: ^last words$
# kernels: 6.12

# A process that is left behind must not keep the guest alive.
sleep infinity &
echo last words
exit 42
