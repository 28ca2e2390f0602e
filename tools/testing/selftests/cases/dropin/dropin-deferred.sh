# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a logout ends its session's waiting requests, on any LUN and with or without a tag, and no other's
# vm: --topology dual-rail --lmc 0 --icount
# kernels: 6.12
# protocols: (iser)

# shellcheck source=tools/testing/selftests/lib/dropin.sh
. "$SELFTESTS/lib/dropin.sh"

# counted DISK FIELD TEST: of the disk's statistics.
counted() {
	local stat

	read -ra stat <"/sys/block/${1#/dev/}/stat" && eval "((stat[$2] $3))"
}

ended=0 in_flight=8

lab target iser 16
file_backstore one 00000001 1
export_as ${iqn}0 10.0.0.2 0="$lab_disk" 1="$backstore"
export_as ${iqn}1 10.0.1.2 0="$lab_disk" 1="$backstore"
keep_to_initiators
ibmpath dropin enable iser >/dev/null
start_iscsid
log_in ${iqn}0 10.0.0.2 node.session.timeo.replacement_timeout=3600
log_in ${iqn}1 10.0.1.2 node.session.timeo.replacement_timeout=3600
await_links 4
await_one_group
first=$(realpath -e "$(link_of ${iqn}0 10.0.0.2 1)") second=$(realpath -e "$(link_of ${iqn}1 10.0.1.2 1)")
udevadm control --stop-exec-queue

# The LUN has no lane, while its neighbour has. Half of a disk's depth, 16, may keep their tags.
rm "$lio/iscsi/$iqn"{0,1}/tpgt_1/lun/lun_1/disk
reads=(--name=reads --rw=randread --bs=4k --output=/dev/null)
"${fio[@]}" --filename="$first" "${reads[@]}" --iodepth=80 &>/dev/null &
patient=$!
wait_for counted "$first" $ended '>= 64'
wait_for counted "$first" $in_flight '== 16'

read -r before _ <"/sys/block/${second#/dev/}/stat"
"${fio[@]}" --filename="$second" "${reads[@]}" --iodepth=8 &>/dev/null &
reader=$!
# To the block layer, a request that gives its tag back has ended.
wait_for counted "$second" $ended ">= $before + 7"

node ${iqn}1 10.0.1.2 --logout >/dev/null
wait_for '! running $reader'
assert_fails wait $reader
assert 'running $patient'

echo "The removal of LUN 0 waits for the requests of LUN 1"
log_out_all
assert_fails wait $patient

echo "A rescan waits for a lane, and the logout for the rescan"
udevadm control --start-exec-queue
log_in ${iqn}0 10.0.0.2 node.session.timeo.replacement_timeout=3600
await_one_group
fabric blackhole target0
fabric blackhole target1
wait_for no_lane_works
tee /sys/class/scsi_host/*/scan <<<'- - -' >/dev/null &
rescan=$!
wait_for grep -q scsi_execute "/proc/$rescan/stack"
timeout 10 iscsiadm -m session -u >/dev/null
wait $rescan || true
