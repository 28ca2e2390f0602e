# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Sourced in the guest before every case. Any command that fails ends the case.

# shellcheck source=tools/testing/guest/lib/common.sh
. /opt/test/lib/common.sh

set -eEu -o pipefail
trap 'fail "status $? from: $BASH_COMMAND"' ERR

# fail MESSAGE: name the line of the case, and those of the helpers below it.
fail() {
	local frame where=''

	for ((frame = ${#BASH_SOURCE[@]} - 2; frame > 0; frame--)); do
		[[ ${BASH_SOURCE[frame]} == "${BASH_SOURCE[0]}" ]] ||
			where+="${BASH_SOURCE[frame]##*/}:${BASH_LINENO[frame - 1]}: "
	done
	echo "FAIL: $where$*" >&2
	exit 1
}

# assert CONDITION [WHAT]
assert() {
	eval "$1" || fail "${2:+$2: }not true: $1"
}

# assert_eq ACTUAL EXPECTED [WHAT]
assert_eq() {
	[[ $1 == "$2" ]] || fail "${3:+$3: }got '$1', expected '$2'"
}

# assert_match TEXT REGEX [WHAT]
assert_match() {
	[[ $1 =~ $2 ]] || fail "${3:+$3: }'$1' does not match '$2'"
}

# assert_fails COMMAND...
assert_fails() {
	! "$@" || fail "succeeded, but must not: $*"
}

# assert_refused REGEX COMMAND...: it fails, and says that. Sets said.
assert_refused() {
	! said=$("${@:2}" 2>&1) || fail "succeeded, but must not: ${*:2}"
	assert_match "$said" "$1" "${*:2}"
}

# wait_for CONDITION, as shell text; or wait_for COMMAND ARGUMENT...
wait_for() {
	local _condition=$1

	(($# == 1)) || _condition=${*@Q}
	poll "$_condition" || fail "still not true after $WAIT_LIMIT s: $*"
}
