# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: when either adapter refuses the alternate, lanes connect without one and the status says why
# vm: --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

declare -A reason=([target]='login rejected' [initiator]="this host's adapter refused")

lab target "$protocol" 16
for node in target initiator; do
	fabric apm $node off
	disk=$(lab connect "$protocol")
	await_group 'all_lanes none 3 && is redundancy partial'
	noted alternate-refused "${reason[$node]}"
	moves_data "$disk"

	# It is tried again by itself.
	fabric apm $node on
	await_group 'three_spines && ! has_note .'
	lab disconnect
done
