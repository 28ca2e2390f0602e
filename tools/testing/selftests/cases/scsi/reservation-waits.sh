# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: I/O outlasts many command timeouts while a registered ISID waits for its session's holds
# vm: --topology two-switch --lmc 0 --icount
# kernels: 6.12
# protocols: (iser)

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

lab target "$protocol" 16
mkdir -p "$(<"$lio/dbroot")/pr"
disk=$(lab connect "$protocol" "${slow_links[@]}" apm=off prove=off no_path_timeout=forever)
configure fence_timeout=15
udevadm settle
persist "$disk" --register --param-sark=a1
persist "$disk" --reserve --param-rk=a1 --prout-type=1
echo 2 >"/sys/block/${disk#/dev/}/device/timeout"
wait_for pinned_lane "$disk"
distinct ' (sw.)$' "$pinned/primary"

fabric blackhole "${found[0]}"
write_block "$disk" 0 W &
wait_for '! is holds 0'
assert '! pinned_lane $disk' "no lane may carry the write yet"
wait $!
assert_eq "$(letter_at "$backing" 0)" W
assert 'is failures 0 && keys_are a1'
