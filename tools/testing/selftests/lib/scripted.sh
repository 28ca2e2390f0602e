# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# What the cases with the scripted target share.

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

script=/sys/module/scripted/parameters

# counts COUNTER TEST: the target's counter passes the arithmetic test.
counts() {
	local value

	read -r value <"$script/$1" && eval "((value $2))"
}

assert_no_violation() {
	counts violations '== 0' ||
		fail "the initiator broke the protocol: $(dmesg -t | grep scripted:)"
}
