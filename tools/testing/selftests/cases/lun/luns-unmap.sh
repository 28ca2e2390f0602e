# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: unmapping one LUN of 300 does not stall the last, nor make their disconnect slow
# vm: --topology one-switch --lmc 0 --icount
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

udevadm control --exit
lab target "$protocol" 16
export_many 300
lab connect "$protocol" lanes=2 scan_interval=off >/dev/null
wait_for 'is scanning 0 && at_rest 300'
has_lun 299
disk=$found

load_start "$disk" "${verified[@]}" --name=load --size=4k --bs=4k --rw=write --rate_iops=2000
withdraw_lun 1
wait_for '! has_lun 1 && ! grep -q checking $group/host*/target*/*/lun_lanes'
await_traffic
load_stop
echo "longest request: $(load_longest) ms"
assert "(($(load_longest | cut -d . -f 1) < 50))"
counters_are 0 0 0 0

withdraw_lun 2
timed lab disconnect
echo "disconnect: $took ms"
assert "((took < 2000))"
