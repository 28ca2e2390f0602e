# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# For the cases that test the command.

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

# answers STATUS REGEX ARGUMENT...: of ibmpath. Sets said, to both of its outputs.
answers() {
	local status=0

	said=$(ibmpath "${@:3}" 2>&1) || status=$?
	assert_eq $status "$1" "the status of ibmpath ${*:3}, which said '$said'"
	assert_match "$said" "$2" "ibmpath ${*:3}"
}

# says TEXT...: the last answer has each, however its lines are broken.
says() {
	local text words

	read -rd '' -a words <<<"$said" || true
	for text; do
		[[ ${words[*]} == *"$text"* ]] || fail "no '$text' in:"$'\n'"$said"
	done
}

says_no() {
	[[ ! $said =~ $1 ]] || fail "'$1' is in:"$'\n'"$said"
}

# The software fabric sends no trap when a port's capabilities change, so OpenSM must look.
export_srp_target() {
	lab target srp "$@"
	lab sm sweep
}
