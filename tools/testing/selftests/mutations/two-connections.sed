# SPDX-License-Identifier: GPL-2.0-only
# For scripts/vm --mutate: a session has room for a second connection, so the target accepts
# a question about it. LIO also does that if the first closes while it takes the question.
s/{ "MaxConnections", LESSER, 1 }/{ "MaxConnections", LESSER, 2 }/
