# SPDX-License-Identifier: GPL-2.0-only
# For scripts/vm --mutate: ib_cm waits for over an hour for each answer.
s/^#define CM_TIMEOUT\s.*/#define CM_TIMEOUT 30/
