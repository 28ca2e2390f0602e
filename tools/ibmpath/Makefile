# SPDX-License-Identifier: GPL-2.0-only
O ?= .
CFLAGS ?= -O2 -g
cc = $(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(CPPFLAGS) $(CFLAGS)
headers := $(wildcard *.h)
tested := conf.c cure.c fabric.c rules.c srp.c text.c util.c
tested += address.c bootfile.c bootvalue.c chap.c iscsi_conf.c lines.c mounts.c

$(O)/ibmpath: $(patsubst %.c,$(O)/%.o,$(wildcard *.c))
	$(cc) $(LDFLAGS) -o $@ $^ -ljson-c -libumad -lmount

$(O)/%.o: %.c $(headers) Makefile
	$(cc) -c -o $@ $<

$(O)/ibmpath-conf-test: $(wildcard tests/*.[ch]) $(tested) $(headers) Makefile
	$(cc) $(LDFLAGS) -fsanitize=undefined,bounds-strict -fsanitize-undefined-trap-on-error \
		-o $@ $(filter %.c,$^) -ljson-c -lmount
