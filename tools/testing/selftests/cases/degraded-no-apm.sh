# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: when either adapter refuses the alternate, lanes connect without one and the status says why
# vm: --icount
# kernels: 6.12

# shellcheck source=tools/testing/selftests/mpath.sh
. "$SELFTESTS/mpath.sh"

unarmed='(.lanes | length) == 3 and all(.lanes[]; .apm == "none" and .alternate == null)'
declare -A reason=([target]='login rejected' [initiator]="this host's adapter refused")

lab target srp 16
for node in target initiator; do
	fabric apm $node off
	disk=$(lab connect srp)
	await_status "$unarmed"' and .redundancy == "partial"'
	noted alternate-refused "${reason[$node]}"
	moves_data "$disk"

	# It is tried again by itself.
	fabric apm $node on
	await_status "$on_three_spines and .notes == []"
	lab disconnect
done
