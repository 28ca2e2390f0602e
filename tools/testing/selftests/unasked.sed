# SPDX-License-Identifier: GPL-2.0-only
# For scripts/vm --mutate: an envoy reinstates a session without asking whether it is there.
s/iser->asks = !iser_session_may_reinstate(.*);/iser->asks = false;/
