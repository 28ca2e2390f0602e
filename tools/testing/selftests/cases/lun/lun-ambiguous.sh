# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: a number at which the endpoints show different volumes gets no disk, whichever answers first
# vm: --topology two-switch --lmc 0 --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

# connect SLOW [,OPTION]: to both ports, of which that one is reached late.
connect() {
	local endpoint

	fabric blackhole "target:$(($1 + 1))"
	for endpoint in "${endpoints[@]}"; do
		echo "$endpoint,ports=ini0,apm=off${2-}" >"$add_target"
	done
	fabric restore "target:$(($1 + 1))"
	wait_for is scanning 0
}

lab target "$protocol" 16
separate_ports
file_backstore common 4b3a7d00 1
export_everywhere 1 "$backstore"
file_backstore other 2b3a7d00 8
export_lun 1 0 "$backstore"
mapfile -t endpoints < <(lab endpoints "$protocol")

# With one lane, one of the endpoints is left before the scan begins.
for slow in 0 1; do
	lab disconnect
	connect $slow ,lanes=$((slow + 1))
	assert '! has_lun 0 && conflicts_are "0 ambiguous -"'
	wait_for has_lun 1
done

echo "a LUN that comes later"
await_spread 2 2 2
file_backstore left 5b3a7d00 1
export_lun 0 2 "$backstore"
file_backstore right 6b3a7d00 1
export_lun 1 2 "$backstore"
echo 1 >"$group/scan_luns"
wait_for is scanning 0
assert '! has_lun 2 && conflicts_are "0 ambiguous -,2 ambiguous -"'

echo "without the second endpoint, they are the first's"
echo "${endpoints[1]}" >"${add_target%/*}/remove_target"
wait_for 'has_lun 2 && has_lun 0'
moves_data "$found"
assert 'conflicts_are ""'
cmp -n 8M /run/lab/other /dev/zero
