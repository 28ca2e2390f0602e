# SPDX-License-Identifier: GPL-2.0-only
# For scripts/vm --mutate: only the LUNs show what the target is, as with an ib_srpt that has use_srq.
s/bool asks = !ib_mpath_info(lane->core)->ethernet;/bool asks = false;/
