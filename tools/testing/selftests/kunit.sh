# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the KUnit cases share.

passed=0

# run_kunit MODULE: runs its suites, and adds its tests to passed.
run_kunit() {
	local suites results count

	modprobe "$1"
	suites=(/sys/kernel/debug/kunit/*/results)
	[[ -e ${suites[0]-} ]] || fail "$1 has no suite"
	results=$(cat "${suites[@]}")
	echo "$results"
	! grep -E '^ *not ok ' <<<"$results" || fail "tests of $1 failed"
	# Indented results are tests; the others sum up a suite.
	count=$(awk '/^ +ok / && !/# SKIP/ { n++ } END { print n + 0 }' <<<"$results")
	((count)) || fail "$1 ran no test"
	passed=$((passed + count))
	rmmod "$1"
}
