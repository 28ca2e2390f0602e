# SPDX-License-Identifier: GPL-2.0-only
# The build outside the kernel's tree. Inside it, Kconfig does this file's job.
options := MPATH MPATH_SCSI MPATH_SRP MPATH_ISER $(if $(CONFIG_KUNIT),MPATH_KUNIT_TEST)
$(foreach each,$(options),$(eval export CONFIG_INFINIBAND_$(each) := m))
subdir-ccflags-y += $(options:%=-DCONFIG_INFINIBAND_%_MODULE) -I$(src)/include

# compat/X.Y has what Linux X.Y added, and is used only with older kernels. Its headers
# shadow the kernel's, so they must come first, which ccflags-y cannot do.
older_than = $(shell test $$(($(VERSION) * 1000 + $(PATCHLEVEL))) -lt \
	$$(($(subst ., * 1000 + ,$(1)))) && echo y)
shims := $(foreach each,$(wildcard $(src)/compat/[0-9]*),$(if $(call older_than,$(notdir $(each))),$(each)))
export LINUXINCLUDE := $(addprefix -I,$(shims)) $(LINUXINCLUDE)

obj-m += $(patsubst $(src)/%Kbuild,%,$(wildcard $(src)/drivers/infiniband/ulp/*/Kbuild))
