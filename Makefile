# SPDX-License-Identifier: GPL-2.0-only
KDIR ?= /lib/modules/$(shell uname -r)/build
protocol = $(if $(PROTOCOL),--protocol $(PROTOCOL))

.PHONY: all modules ibmpath clean deb test test-install test-in-tree field lint demo bench torture

all: modules ibmpath

modules:
	@test -e $(KDIR)/Makefile || { echo "No kernel headers in $(KDIR):" \
		"install them, or set KDIR." >&2; exit 1; }
	stack=$$(packaging/rdma-stack $(KDIR)) && eval "set -- $$stack" && \
		$(MAKE) -C $(KDIR) M=$(CURDIR) "$$@" modules

ibmpath:
	@mkdir -p build
	$(MAKE) -C tools/ibmpath O=$(CURDIR)/build

clean:
	if test -e $(KDIR)/Makefile; then $(MAKE) -C $(KDIR) M=$(CURDIR) clean; fi
	rm -rf build

include packaging/install.mk

deb:
	@packaging/debian/build build

test:
	@tools/testing/selftests/run $(T)

test-install:
	@tools/testing/selftests/run --full $(protocol) 'install-*'

test-in-tree:
	@tools/testing/in-tree

field:
	@tools/testing/selftests/run --full $(protocol) 'field-*'

lint:
	@scripts/lint

demo:
	@tools/testing/demo $(protocol)

bench:
	@tools/testing/bench/run $(protocol)

torture:
	@set -f; tools/testing/torture/run $(protocol) $(if $(SEED),--seed $(SEED)) \
		$(if $(COUNT),--count $(COUNT)) $(if $(JOBS),--jobs $(JOBS)) $(PART)
