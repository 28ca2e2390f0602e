# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: a disconnect does not forget a registration, hide a hold or hold up another group
# vm: --topology dual-rail --lmc 0 --icount --module tools/testing/selftests/modules/holder
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

holds=/sys/class/ib_mpath/holds/list

use_holder
mkdir -p "$(<"$lio/dbroot")/pr"
disk=$(lab connect "$protocol" prove=off)
udevadm settle
wwid=$(<"/sys/block/${disk#/dev/}/device/wwid")

echo "a registration"
persist "$disk" --register --param-sark=a1
assert 'is registrations "0 0xa1"'
assert_refused busy configure delete=1
assert_match "$(<"$group/last_error")" 'LUN 0 .* key 0xa1: unregister first'
assert_refused 'in use' rmmod "ib_mpath_$protocol"
persist "$disk" --register --param-rk=a1
assert_eq "$(<"$group/registrations")" ''

echo "the stripe changes only once the queue is frozen"
echo 1 >$holder/all
write_block "$disk" 0 A &
wait_for holder_has 1
configure stripe_kb=64
nap 1
assert_eq "$(<"/sys/block/${disk#/dev/}/queue/chunk_sectors")" 1024
echo 1 >$holder/release
wait $!
wait_for '(($(</sys/block/${disk#/dev/}/queue/chunk_sectors) == 128))'

echo "a disconnect that waits for its target"
echo 1 >$holder/all
write_block "$disk" 1 B &
writer=$!
wait_for holder_has 1
configure delete=1 &
closer=$!
wait_for '! has_lun 0 || [[ $(<$group/host*/scsi_host/*/state) == cancel ]]'
endpoint=$(lab endpoints "$protocol" | sed -n 1p)
timeout 5 tee "$add_target" <<<"$(sed "$misname; s/ioc_guid=0/ioc_guid=1/" <<<"$endpoint")" >/dev/null
timeout 5 tee "${group%0}1/delete" <<<1 >/dev/null
echo "$endpoint,group=again,prove=off,ports=ini0" >"$add_target" &
nap 1
assert "running $closer && running $!" "only a group to the same target waits"
echo 1 >$holder/release
wait $closer $! $writer

echo "a disconnect under flushes, which reach a queue even once its disk has gone"
await_disk
echo 'temporary write back' >"$(echo "/sys/block/${disk#/dev/}"/device/scsi_disk/*)/cache_type"
perl -e 'open my $disk, "+<", shift or die; syscall 74, fileno $disk until -e "/tmp/stop"' \
	"$disk" &
wait_for '(($(gawk "{ print \$16 }" /sys/block/${disk#/dev/}/stat) > 20))'
configure delete=1
: >/tmp/stop
wait $!

echo "a hold outlives its group"
echo "$endpoint,prove=off,ports=ini0" >"$add_target"
await_disk
echo 1 >$holder/all
write_block "$disk" 2 C 2>/dev/null &
wait_for holder_has 1
fabric blackhole initiator0
wait_for is open_holds 1
configure delete=1
assert_fails wait $!
assert_match "$(<$holds)" "^$wwid 1 0 (2[0-9]|30)\$"
echo 1 >$holder/release
wait_for '[[ -z $(<$holds) ]]'
