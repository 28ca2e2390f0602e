# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# description: a short round of random faults over each protocol, under a verifying load and ext4
# vm: --topology dual-leaf --icount --module tools/testing/torture
# kernels: 6.12

torture-faults 1 8 srp iser
