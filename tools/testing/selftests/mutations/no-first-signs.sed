# SPDX-License-Identifier: GPL-2.0-only
# For scripts/vm --mutate: only the LUNs show what the target is, as with an ib_srpt that has use_srq.
s/signs |= MPATH_SIGN_LIO_CREDITS;/signs |= 0;/
