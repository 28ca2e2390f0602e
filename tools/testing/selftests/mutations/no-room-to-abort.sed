# SPDX-License-Identifier: GPL-2.0-only
# For scripts/vm --mutate: the first three aborts find their lane full.
/^static int post(.*)$/,/^}/ s/^\tif (unlikely(!slot))$/\tif (!slot || (number == MPATH_SLOT_ABORT \&\& ({ static int full; full++ < 3; })))/
