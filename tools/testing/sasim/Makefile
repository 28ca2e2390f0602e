# SPDX-License-Identifier: GPL-2.0-only
# "make" runs the simulation. The product's kernel headers all stand for kernel.h.
O ?= ../../../build/sasim
CFLAGS ?= -O2 -g
sa = ../../../drivers/infiniband/ulp/mpath/sa
headers = $(patsubst %,$(O)/linux/%.h,errno limits list minmax string time64) \
	  $(O)/rdma/ib_mad.h

.PHONY: run

run: $(O)/sasim
	@$<

$(O)/sasim: $(wildcard *.[ch] $(sa)/client.[ch] $(sa)/cache.c) $(headers) Makefile
	$(CC) -std=gnu11 -Wall -Werror -fno-strict-aliasing $(CFLAGS) \
		-include kernel.h -I$(O) -I$(sa) -o $@ $(filter %.c,$^)

$(headers):
	@mkdir -p $(@D)
	@touch $@
