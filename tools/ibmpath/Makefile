# SPDX-License-Identifier: GPL-2.0-only
O ?= .
CFLAGS ?= -O2 -g

$(O)/ibmpath: $(wildcard *.c *.h) Makefile
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -ljson-c
