# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: with one route the disk works, and the status says so; descriptions stay text
# vm: --topology one-switch
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target "$protocol" 16
disk=$(lab connect "$protocol")
moves_data "$disk"
assert_eq "$(status '[.redundancy, (.lanes[] | .apm, .alternate)]')" '["none","none",null]'
noted no-alternate 'no other route'
assert_eq "$(status '.single_points[] | select(.kind == "switch") | .description')" \
	"sw\\x5c {'a':1} %s"
