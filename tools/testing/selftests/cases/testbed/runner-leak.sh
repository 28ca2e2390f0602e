# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# description: memory that a module leaks fails the run
# vm: --topology none --no-product --module tools/testing/selftests/modules/faults
# kernels: debug
# expect-status: 125
# expect-output: unreferenced object .*size 64

modprobe faults fault=leak
