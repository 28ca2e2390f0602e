# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: when another target takes over LIO's address, on the same port or a new one, its lanes never arm
# vm: --icount --target target --target host1 --module tools/testing/selftests/modules/scripted
# kernels: 6.12
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/scripted.sh
. "$SELFTESTS/lib/scripted.sh"

floating=10.0.9.2
portal=$lio/iscsi/iqn.2003-01.org.linux-iscsi.lab:disk/tpgt_1/np/$floating:3261

# Only the listener goes. LIO's lanes stay, and with them what is known of it.
arm_on_lio() {
	local endpoints

	lab portal $floating tgt0:1
	mkdir "$portal"
	echo 1 >"$portal/iser"
	mapfile -t endpoints < <(lab endpoints iser)
	echo "${endpoints[0]%dest=*}dest=$floating:3261,ports=ini0" >"$add_target"
	await_disk
	await_group three_spines
	rmdir "$portal"
}

# It stays unarmed, whatever its adapter tries.
assert_unharmed() {
	wait_for has_note "unarmed $floating:3261"
	wait_for counts probes ">= $(<$script/probes) + 6"
	fabric migrate "$1"
	wait_for counts probes ">= $(<$script/probes) + 3"
	assert_eq "$(<$script/armed) $(<$script/migrations)" '0 0' "QPs that armed, and that migrated"
	lab disconnect
	assert_no_violation
}

lab target iser 1

echo "The same port, so the next lane has an alternate"
arm_on_lio
modprobe scripted address=$floating
read_lanes
echo "${lanes[0]##*/}" >"$group/exercise"
wait_for counts loaded '> 0'
assert_unharmed tgt0
rmmod scripted

echo "A new peer"
arm_on_lio
lab portal $floating tgt1:1
modprobe scripted address=$floating
echo 1 >"$group/rescan"
wait_for counts sessions '> 0'
# LIO's sessions are lost with their adapter, and the new peer is not asked about them.
fabric blackhole tgt0
await_group 'all_lanes none 3'
fabric restore tgt0
assert_unharmed tgt1
assert_eq "$(<$script/loaded) $(<$script/questions)" '0 0' "alternates and questions"
rmmod scripted
