# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: ports and drains stay with an adapter that is renamed or reloaded, or whose name another takes
# vm: --topology dual-rail --lmc 0 --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/ibmpath.sh
. "$SELFTESTS/lib/ibmpath.sh"

drains=/sys/class/ib_mpath/drains saved=/var/lib/ibmpath/drains
default_ports=/sys/module/ib_mpath/parameters/ports
first=guid-$(tr -d : </sys/class/infiniband/ini0/node_guid)
second=guid-$(tr -d : </sys/class/infiniband/ini1/node_guid)

# rename FROM TO [FROM TO]...
rename() {
	while (($#)); do
		rdma dev set "$1" name "$2"
		shift 2
	done
}

uses() {
	local lanes others found

	read_lanes
	((!others)) && distinct '^port (.*):' "${lanes[@]/%//primary}" &&
		[[ ${found[*]} == "$1" || ${found[*]} == "${1#* } ${1% *}" ]]
}

# only_on ADAPTER...: once the paths have been looked at anew.
only_on() {
	echo 1 >"$group/rescan"
	await_group "uses '$*'"
}

drained_are() {
	assert_eq "$(xargs <$drains/list)" "$1" "the drains"
}

# As when a driver is loaded: the adapter comes under the kernel's name, and udev renames it.
reload() {
	fabric add "initiator${1#ini}"
	rename "$1" "$2"
}

lab target "$protocol" 16
mapfile -t endpoints < <(lab endpoints "$protocol")
echo ini0 >$default_ports
disk=$(lab connect "$protocol" "${slow_links[@]}" ports=ini0)
fabric rate sw0 40
light_load_start "$disk"

echo "ports: a rename, and another adapter takes the name"
rename ini0 ibp3s0 ini1 ini0
only_on ibp3s0
assert_eq "$(cat "$group/ports" $default_ports | xargs)" 'ibp3s0 ibp3s0'
await_traffic
load_stop
counters_are 0 0 0 0
echo all >$default_ports

echo "ports: a replug, and a reload"
fabric cut initiator0
wait_for no_lane_works
fabric restore initiator0
only_on ibp3s0
rename ini0 ini1
fabric remove initiator0
wait_for has_note "no-port .*ports=$first"
assert 'is ports $first'
fabric add initiator0
wait_for ports_active
lab target "$protocol"
only_on ini0
rename ini0 ibp3s0
only_on ibp3s0
moves_data "$disk"

echo "ports: a name that no adapter has yet"
configure ports=ibp3s0+early:1
rename ini1 early
only_on ibp3s0 early
rename early ibp4s0
only_on ibp3s0 ibp4s0
assert 'is ports ibp3s0+ibp4s0:1'

echo "drains: the same"
answers 0 '^$' drain ibp4s0:1
rename ibp4s0 other ibp3s0 ibp4s0
only_on ibp4s0
drained_are other:1
answers 0 '^yes.* other:1$' drain --check other:1
fabric remove initiator1
drained_are "$second:1 other:1"
answers 0 '^$' drain other:1
reload ini1 other
drained_are other:1
answers 0 '^$' undrain other:1
assert_eq "$(cat $saved $drains/list)" ''
echo other >$drains/add
fabric remove initiator1
echo other >$drains/remove
drained_are ''
rename ibp4s0 ini0
bring_back initiator1

echo "start, after udev has renamed what the files name, and before"
mkdir /etc/ibmpath
if [[ $protocol == srp ]]; then
	lines=("endpoint = ${endpoints[0]}")
else
	IFS=, read -ra lines <<<"${endpoints[0]/dest=/portal=}"
fi
printf '%s\n' 'version = 1' "[$protocol array]" "${lines[@]}" 'ports = ini0' \
	>/etc/ibmpath/ibmpath.conf

reboot_and_start() {
	wait_for '(($(</sys/module/ib_mpath_$protocol/refcnt) == 0))'
	unload_product
	answers 0 "$1" start
}

answers 0 '^$' drain ini1
reboot_and_start '^$'
rename ini0 ibp3s0 ini1 ini0
reboot_and_start 'ini0 means ibp3s0'
only_on ibp3s0
drained_are ini0
answers 0 '^$' undrain ini1
assert_eq "$(cat $saved $drains/list)" ''

# The earlier form of the file has an adapter's name alone.
rename ini0 ini1 ibp3s0 ini0
echo ini1:1 >$saved
reboot_and_start '^$'
drained_are ini1:1
rename ini1 ibp4s0
reboot_and_start 'ini1:1 means ibp4s0:1'
drained_are ibp4s0:1
answers 0 '^$' undrain ibp4s0:1
assert_eq "$(cat $saved $drains/list)" ''

sed -i '1a drain_local = ini1' /etc/ibmpath/ibmpath.conf
reboot_and_start 'ini1 means ibp4s0'
drained_are ibp4s0
answers 0 'will be drained again' undrain ibp4s0
rename ibp4s0 ini1
