# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# description: slub_debug or KASAN catches a write past an allocation
# vm: --topology none --no-product --module tools/testing/selftests/modules/faults
# kernels: 6.12 debug
# expect-status: 125
# expect-output: Redzone overwritten|KASAN: slab-out-of-bounds

modprobe faults fault=overrun
# This ends a healthy run with success too, and spares the search for leaks.
[[ $kernel != debug ]] || lab reboot
