# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: what connect, status, doctor and metrics say of a LUN that is reached twice, or is two volumes
# vm: --topology dual-rail --lmc 0 --icount
# kernels: 6.12
# protocols: iser (srp)

# shellcheck source=tools/testing/selftests/lib/ibmpath.sh
. "$SELFTESTS/lib/ibmpath.sh"
# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

iqn=iqn.2003-01.org.linux-iscsi.lab:disk

# Each target port gets LUNs of its own, and a name for connect.
lab target "$protocol" 16
if [[ $protocol == iser ]]; then
	echo InitiatorName=iqn.2003-01.org.linux-iscsi.lab:initiator >/etc/iscsi/initiatorname.iscsi
	lab portal 10.0.1.2 tgt1:1 2
	ends=(--portal={10.0.0.2,10.0.1.2})
	connect=(connect iser "$iqn" ports=ini0+ini1)
else
	mapfile -t ends < <(lab endpoints srp)
	connect=(connect srp ports=ini0+ini1)
fi

no_group() {
	! exists /sys/class/ib_mpath/group*
}

# A refusal must not be the end of a wait.
refuses() {
	timed answers 1 "$1" "${connect[@]}" --timeout 100 "${@:2}"
	assert '((took < 10000))' "connect took $took ms"
}

stock_logout() {
	if [[ $protocol == iser ]]; then
		iscsiadm -m session --logout >/dev/null
	else
		echo 1 | tee /sys/class/srp_remote_ports/*/delete >/dev/null
	fi
}

echo "the stock initiator has the only LUN"
stock=$(lab connect "$protocol" --stock)
refuses "LUN 0 of group0 has no disk, since this host has it as ${stock#/dev/}"$'\n' "${ends[0]}"
says 'Log the other initiator out' --readonly duplicates=allow
assert no_group

echo "and one of two"
file_backstore second 22222222 1
export_everywhere 1 "$backstore"
# The second disk comes some time after the scan has ended.
echo 0 >/sys/bus/scsi/drivers_autoprobe
ibmpath "${connect[@]}" "${ends[@]}" >/tmp/disk 2>/tmp/said &
connecting=$!
wait_for 'grep -qsx 0 /sys/class/ib_mpath/group0/scanning || ! running $connecting'
nap 1
assert 'running $connecting' "connect waits for sd"
echo 1 >/sys/bus/scsi/drivers_autoprobe
basename /sys/class/ib_mpath/group0/host*/target*/*:1 >/sys/bus/scsi/drivers_probe
wait $connecting
disk=$(</tmp/disk)
assert 'has_lun 1 && [[ $found == "$disk" ]]' "only the other disk is printed"
assert_match "$(</tmp/said)" "LUN 0 of group0 has no disk.* ${stock#/dev/}"
assert_eq "$(status '.conflicts[] | [.lun, .kind, .other, .remedy != ""]')" \
	"[0,\"withheld\",\"${stock#/dev/}\",true]"
await_group true
answers 1 '^WARNING: LUN 0 of group0 has no disk' doctor group0

echo "the override"
answers 0 'two writers' "${connect[@]}" "${ends[@]}" duplicates=allow
assert 'has_lun 0' "connect has waited for the disk"
says "$found"
answers 0 'allowed: LUN 0 of group0 is also' status
says_no CRITICAL
await_group true
answers 0 '^OK: .*allowed: LUN 0' doctor group0

echo "without it"
configure duplicates=refuse
answers 0 "CRITICAL: LUN 0 of group0 is also ${stock#/dev/}" status
says 'Log the other initiator out of the LUN now'
answers 2 '^CRITICAL: LUN 0 of group0 is also' doctor group0
answers 2 '^CRITICAL: LUN 0 of group0 is also' doctor "$stock"
answers 0 'ib_mpath_conflicts\{group="group0",kind="shared"\} 1' metrics
stock_logout
wait_for 'conflicts_are ""'
answers 0 '^OK: redundancy' doctor
answers 0 '^$' disconnect group0

echo "another group has them"
answers 0 '/dev/sd.'$'\n''/dev/sd.$' "${connect[@]}" "${ends[0]}" --group first
# The stock session's record was made for dm-multipath.
[[ $protocol == srp ]] || says 'replacement_timeout of 0 s is passed over'
assert 'is no_path_timeout 600'
refuses 'has it as sd. of group0.*Disconnect group0' "${ends[1]}" --group second
assert_eq "$(echo /sys/class/ib_mpath/group*)" "$group"

echo "an endpoint with another volume"
file_backstore third 33333333 1
export_lun 1 1 "$backstore"
refuses 'LUN 1 of group0 is another volume at some endpoint' "${ends[1]}" --group first
assert_eq "$(wc -l <"$group/endpoints")" 1
wait_for 'conflicts_are ""'
udevadm settle
answers 0 '^$' disconnect first
# The first endpoint may have its disks before the second is written.
refuses 'LUN 1 of group0 (is another volume|has no disk, since the endpoints)' "${ends[@]}"
assert no_group

echo "both are there from the start"
fabric pause target0
answers 0 '' "${connect[@]}" "${ends[@]}" --no-wait
fabric resume target0
wait_for 'conflicts_are "1 ambiguous -"'
answers 0 'ambiguous: LUN 1 of group0 has no disk, since the endpoints show different' status
says 'give each target a group of its own'
