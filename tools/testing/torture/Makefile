# SPDX-License-Identifier: GPL-2.0-only
# The guest's programs. scripts/build runs this, and Kbuild for the module.
O ?= .
CFLAGS ?= -O2 -g
compile = $(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror $(CFLAGS) -o $@ $(filter %.c,$^)
programs = $(O)/torture-load $(O)/torture-reach

.PHONY: all install

all: $(programs)

$(O)/torture-load: $(wildcard load/*.[ch]) Makefile
	$(compile) -pthread

$(O)/torture-reach: reach.c Makefile
	$(compile)

install: all
	install -D -t $(DESTDIR)/usr/local/bin $(programs) bin/*
	install -D -m 644 -t $(DESTDIR)/opt/torture lib/*.sh
