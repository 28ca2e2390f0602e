# SPDX-License-Identifier: GPL-2.0-only
# For scripts/vm --mutate: a write in doubt leaves no hold, as if it were a read.
/^bool mpath_fence_doubt(/,/^}/ s/if (!effect\.writes)/if (true)/
