# SPDX-License-Identifier: GPL-2.0-only
subdir-ccflags-y += -I$(src)/include

obj-m += $(patsubst $(src)/%Kbuild,%,$(wildcard $(src)/drivers/infiniband/ulp/*/Kbuild))
