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

# Sets address. Port P of iniN has 10.P-1.N.1, and that of tgtN has 10.P-1.N.2.
port_address() {
	local host=1

	read_port "$1"
	[[ $device == ini* ]] || host=2
	address=10.$((number - 1)).${device#???}.$host
	[[ -z $ipv6 ]] || address="[fd00:0:0:${device#???}::$host]"
}

# Sets near and far to the initiator's and the target's address on a RoCE device's link.
link_addresses() {
	local n=${1#???}

	near=10.0.$n.1 far=10.0.$n.2
	[[ -z $ipv6 ]] || near="[fd00:0:0:$n::1]" far="[fd00:0:0:$n::2]"
}

# is_new PORT PROTOCOL: true once for each port. An adapter that has left and come
# back is a new device, under the old name.
is_new() {
	local mark

	mark=$state/exported.$2.$(stat -c %i "$1")
	[[ ! -e $mark ]] && : >"$mark"
}
