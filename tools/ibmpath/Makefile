# SPDX-License-Identifier: GPL-2.0-only
O ?= .
CFLAGS ?= -O2 -g
compile = $(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^)

$(O)/ibmpath: $(wildcard *.c *.h) Makefile
	$(compile) -ljson-c

$(O)/ibmpath-conf-test: tests/conf_test.c conf.c conf.h Makefile
	$(compile) -fsanitize=undefined,bounds-strict -fsanitize-undefined-trap-on-error
