# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: under iscsiadm a disk rides out a dead spine, and iscsid's death and return
# vm: --icount
# kernels: 6.12
# adapters: connectx-6
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/dropin.sh
. "$SELFTESTS/lib/dropin.sh"

restart_iscsid() {
	kill_iscsid
	await_traffic
	start_iscsid
	wait_for 'grep -q "operational after recovery" /tmp/iscsid.log'
}

lab target iser 16
need_chap mutual
keep_to_initiators
ibmpath dropin enable iser >/dev/null
start_iscsid
log_in $iqn 10.0.0.2 "${mutual_chap[@]}"
await_one_group
spine_dies restart_iscsid
assert_match "$(iscsiadm -m session -P 1)" 'iSCSI Connection State: LOGGED IN'

echo "New lanes still have the true secrets"
fabric restore spine1
await_group three_spines
assert '! logged "cannot connect"'

echo "recovery_tmo runs from the loss of the last lane"
echo 5 >"$(echo /sys/class/iscsi_session/*)/recovery_tmo"
fabric blackhole target
began=$SECONDS
assert_fails dd if="$disk" of=/dev/null bs=4k count=1 iflag=direct status=none
assert "((SECONDS - began >= 5 && SECONDS - began <= 8))" "it took $((SECONDS - began)) s"
fabric restore target
await_group three_spines
moves_data "$disk"
# Or the requests that a hung LUN's depth keeps back would take its neighbours' tags.
assert_eq "$(<"/sys/block/${disk#/dev/}/device/queue_depth")" 32
assert_match "$(<"/sys/block/${disk#/dev/}/queue/scheduler")" '\[mq-deadline\]'
log_out_all

echo "iscsid is killed during a first login"
fabric blackhole target
node $iqn 10.0.0.2 --login &>/dev/null &
wait_for 'exists /sys/class/ib_mpath/group*'
kill_iscsid
wait $! || true
start_iscsid
fabric restore target
wait_for '[[ -b $(link_of $iqn 10.0.0.2) ]]'
moves_data "$(link_of $iqn 10.0.0.2)"
log_out_all
