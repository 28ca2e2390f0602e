# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# lab: IPoIB, with every port in one subnet. Both ends are local, so the kernel would
# loop their traffic back: table 10, consulted first, sends it through the fabric.
# The functions that plan add to commands, for run_ip.

# Sets netdev to the port's interface.
find_netdev() {
	local dir link

	read_port "$1"
	netdev=$device-eth
	[[ -z $roce ]] || return 0
	for dir in /sys/class/net/*; do
		read -r link <"$dir/address" || continue
		netdev=${dir##*/}
		[[ ${link//:/} != *"${guid//:/}" ]] || return 0
	done
	die "$device port $number has no IPoIB interface"
}

run_ip() {
	printf '%s\n' "${commands[@]}" | ip -batch -
}

# plan_routes ADDRESS PORT...: through the first of the ports that has a link. The one
# with the address's own numbers goes before the others.
plan_routes() {
	local port netdev address metric rank=1

	for port in "${@:2}"; do
		find_netdev "$port"
		port_address "$port"
		metric=$((++rank))
		[[ ${address%.*} != "${1%.*}" ]] || metric=1
		commands+=("route replace $1 dev $netdev src $address metric $metric table 10")
	done
	commands+=("route replace unreachable $1 metric 1000 table 10")
}

load_ipoib() {
	local setting

	[[ ! -e $state/ipoib ]] || return 0
	: >"$state/ipoib"
	for setting in accept_local=1 arp_ignore=1 arp_announce=2 rp_filter=0 \
		ignore_routes_with_linkdown=1; do
		echo "${setting#*=}" >"/proc/sys/net/ipv4/conf/all/${setting%=*}"
	done
	# It would only join more multicast groups.
	echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
	modprobe ib_ipoib
	commands+=('link set lo up' 'rule add pref 100 lookup local' 'rule del pref 0'
		'rule add pref 10 iif lo lookup 10')
}

# Brings up the interfaces that are new, and waits until they can be used.
start_ipoib() {
	local port netdev address flags up commands=() raised=()

	load_ipoib
	for port in "${initiator_ports[@]}" "${target_ports[@]}"; do
		find_netdev "$port"
		read -r flags <"/sys/class/net/$netdev/flags"
		((!(flags & 1))) || continue
		port_address "$port"
		commands+=("link set $netdev up" "address add $address/8 dev $netdev")
		raised+=("$netdev")
	done
	((${#raised[@]})) || return 0
	for port in "${target_ports[@]}"; do
		port_address "$port"
		plan_routes "$address" "${initiator_ports[@]}"
	done
	for port in "${initiator_ports[@]}"; do
		port_address "$port"
		plan_routes "$address" "${target_ports[@]}"
	done
	run_ip
	for netdev in "${raised[@]}"; do
		poll 'read -r up <"/sys/class/net/$netdev/operstate"; [[ $up == up ]]' ||
			die "$netdev did not join the IPoIB broadcast group"
	done
}
