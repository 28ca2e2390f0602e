# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: 64 paths are asked for while the SA drops nine answers in ten; it recovers with no event
# vm: --icount --target target --target host1 --target host3 --target host5 --module tools/testing/selftests/modules/scripted_sa
# kernels: 6.12
# protocols: (srp)

# shellcheck source=tools/testing/selftests/lib/sa.sh
. "$SELFTESTS/lib/sa.sh"

script=/sys/module/scripted_sa/parameters

# Sets count to the requests that have reached the SA since the last call.
count_requests() {
	local log

	read -rd '' -a log <$script/log || true
	echo >$script/log
	count=${#log[@]}
}

lab target srp 16
modprobe scripted_sa
use_scripted_sa
echo 10 >$script/one_in
echo 500 >$script/delay_ms

n=0
for endpoint in $(lab endpoints srp); do
	add_group $((++n)) "$endpoint,duplicates=allow"
done
count_requests
nap 60
count_requests
echo "$count requests in the first minute"
assert "((count >= 4 && count <= 60))" "fewer than one a second"
assert "sa_counts timeouts '> 0' && sa_counts resends '> 0'"

echo 1 >$script/one_in
echo 0 >$script/delay_ms
WAIT_LIMIT=400
for group in /sys/class/ib_mpath/group{0..3}; do
	await_group 'three_spines && ! has_note "stale|untraced"'
	find_disk
	moves_data "$disk"
done
