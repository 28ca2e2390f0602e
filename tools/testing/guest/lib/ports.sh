# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# lab: the fabric's ports, and IP addresses on them. A port is its sysfs path.

list_ports() {
	initiator_ports=(/sys/class/infiniband/ini*/ports/*)
	target_ports=(/sys/class/infiniband/tgt*/ports/*)
	if [[ -z $roce ]]; then
		keep_cabled initiator_ports
		keep_cabled target_ports
	fi
	((${#initiator_ports[@]} && ${#target_ports[@]})) ||
		die "the fabric needs both an initiator and a target adapter"
}

# A port that the subnet manager has never reached has no LID.
keep_cabled() {
	local -n list=$1
	local port lid kept=()

	for port in "${list[@]}"; do
		read -r lid <"$port/lid"
		((lid == 0 || lid == 0xffff)) || kept+=("$port")
	done
	list=("${kept[@]}")
}

# Sets device, number, gid and guid; the last two are grouped by colons.
read_port() {
	number=${1##*/}
	device=${1%/ports/*}
	device=${device##*/}
	read -r gid <"$1/gids/0"
	guid=${gid:20}
}

# Sets near and far to the initiator's and the target's address on a RoCE device's link.
link_addresses() {
	local n=${1#???}

	near=10.0.$n.1 far=10.0.$n.2
	[[ -z $ipv6 ]] || near="[fd00:0:0:$n::1]" far="[fd00:0:0:$n::2]"
}

# Sets netdev to the port's IPoIB interface, whose address ends in the GUID.
find_netdev() {
	local dir address

	read_port "$1"
	for dir in /sys/class/net/*; do
		read -r address <"$dir/address" || continue
		netdev=${dir##*/}
		[[ ${address//:/} != *"${guid//:/}" ]] || return 0
	done
	die "$device port $number has no IPoIB interface"
}

# Give each pair of an initiator and a target port a subnet, and list the
# targets' addresses in portals. Both ends are local, so the kernel would loop
# their traffic back: table 10, consulted first, sends it through the fabric.
start_ipoib() {
	local from to near far net dir up commands=() netdevs=()

	list_ports
	modprobe ib_ipoib
	portals=()
	for from in "${initiator_ports[@]}"; do
		find_netdev "$from"
		near=$netdev
		for to in "${target_ports[@]}"; do
			find_netdev "$to"
			far=$netdev net=10.0.${#portals[@]}
			portals+=("$net.2")
			netdevs+=("$near" "$far")
			commands+=("link set $near up" "link set $far up"
				"address add $net.1/24 dev $near"
				"address add $net.2/24 dev $far"
				"route add $net.2 dev $near src $net.1 table 10"
				"route add $net.1 dev $far src $net.2 table 10")
		done
	done
	for dir in /proc/sys/net/ipv4/conf/*; do
		echo 1 >"$dir/accept_local"
		echo 1 >"$dir/arp_ignore"
		echo 0 >"$dir/rp_filter"
	done
	printf '%s\n' "link set lo up" "${commands[@]}" "rule add pref 100 lookup local" \
		"rule del pref 0" "rule add pref 10 iif lo lookup 10" | ip -batch -
	for netdev in "${netdevs[@]}"; do
		poll 'read -r up <"/sys/class/net/$netdev/carrier"; ((up))' ||
			die "$netdev did not join the IPoIB broadcast group"
	done
}
