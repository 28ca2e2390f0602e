# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# description: rounds of connect, I/O and disconnect with failing allocations leak nothing
# vm: --topology one-switch --lmc 1 --module tools/testing/torture
# kernels: debug

torture-alloc 1 6
