# SPDX-License-Identifier: GPL-2.0-only
# For scripts/vm --mutate: a recovery connection reinstates a session without asking if it is there.
s/iser->asks = !iser_session_may_reinstate(.*);/iser->asks = false;/
