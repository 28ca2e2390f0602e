# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: each flap of a RoCE link lengthens its hold-down
# vm: --roce --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/flap.sh
. "$SELFTESTS/lib/flap.sh"

flaps link 1
