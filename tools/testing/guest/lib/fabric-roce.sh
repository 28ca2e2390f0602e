# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The fabric command under --roce. Link N is a veth pair with an rxe device on
# each end, iniN and tgtN. netem on each end loses or delays what that end sends.

links=(0 1)
# Loss comes after the queue, so that a fault also eats what is under way.
limiter='root handle 1: netem limit 100000'
loser='parent 1:1 handle 2: netem limit 100000'

loaded() {
	[[ -d /sys/class/net/ini0-eth ]]
}

batch() {
	printf '%s\n' "${@:2}" | "$1" -b - || die "$1 failed"
}

# Both ends are local, so the kernel would loop their traffic back. Table 10,
# consulted first, sends it over the link.
raise_end() {
	local n=${1#???} near=1 far=2 address

	[[ $1 == ini* ]] || near=2 far=1
	commands+=("link set $1-eth up"
		"route add 10.0.$n.$far dev $1-eth src 10.0.$n.$near table 10"
		"route add fd00:0:0:$n::$far dev $1-eth src fd00:0:0:$n::$near table 10")
	# veth answers ARP before rdma_cm waits for it, which then sits out its timeout.
	for address in "10.0.$n.$far" "fd00:0:0:$n::$far"; do
		commands+=("neighbour add $address dev $1-eth lladdr 02:00:00:00:0$n:0$far")
	done
	# rdma_cm checks the way back to a caller with a lookup that names only this.
	rules6+=("rule add pref 11 oif $1-eth lookup 10")
}

build_link() {
	local n=$1 end host=0 setting

	# Fixed addresses make fixed GUIDs.
	ip link add "ini$n-eth" address "02:00:00:00:0$n:01" mtu 4200 type veth \
		peer name "tgt$n-eth" address "02:00:00:00:0$n:02" mtu 4200 || exit
	for end in "ini$n" "tgt$n"; do
		host=$((host + 1))
		for setting in 4/{accept_local=1,arp_ignore=1,rp_filter=0} \
			6/{accept_dad=0,router_solicitations=0}; do
			echo "${setting#*=}" >"/proc/sys/net/ipv${setting:0:1}/conf/$end-eth${setting:1:-2}"
		done
		commands+=("address add 10.0.$n.$host/24 dev $end-eth"
			"address add fd00:0:0:$n::$host/64 dev $end-eth nodad")
		raise_end "$end"
		# Adding a qdisc later would not be silent.
		qdiscs+=("qdisc add dev $end-eth "{"$limiter","$loser"})
		devices+=("link add $end type rxe netdev $end-eth")
	done
}

load_links() {
	local n commands=('link set lo up') qdiscs=() devices=() rules6=()
	local rules=('rule add pref 100 lookup local' 'rule del pref 0' 'rule add pref 10 iif lo lookup 10')

	! loaded || die "a fabric is loaded already"
	modprobe -a veth sch_netem crc32_generic rdma_rxe cable || exit
	for n in "${links[@]}"; do
		build_link "$n"
	done
	batch tc "${qdiscs[@]}"
	batch ip "${commands[@]}" "${rules[@]}"
	printf '%s\n' "${rules[@]}" "${rules6[@]}" | ip -6 -batch - || exit
	batch rdma "${devices[@]}"
}

unload_links() {
	local device n family

	for device in /sys/class/infiniband/{ini,tgt}[01]; do
		[[ ! -e $device ]] || rdma link delete "${device##*/}" || exit
	done
	for n in "${links[@]}"; do
		ip link delete "ini$n-eth" && ip -6 rule del pref 11 && ip -6 rule del pref 11 || exit
	done
	for family in -4 -6; do
		printf '%s\n' 'rule add pref 0 lookup local' 'rule del pref 100' 'rule del pref 10' |
			ip $family -batch - || exit
	done
}

# Sets ends to both ends of the link, and end to the one named, or else to the initiator's.
find_link() {
	[[ $1 =~ ^(link|ini|tgt)([01])(:1)?$ ]] || die "no link or device \"$1\""
	ends=({ini,tgt}"${BASH_REMATCH[2]}")
	end=${BASH_REMATCH[1]/link/ini}${BASH_REMATCH[2]}
}

# lose PERCENT END...
lose() {
	local end commands=()

	for end in "${@:2}"; do
		commands+=("qdisc change dev $end-eth $loser loss $1%")
	done
	batch tc "${commands[@]}"
}

limit_rate() {
	local end commands=()

	for end in "${ends[@]}"; do
		commands+=("qdisc change dev $end-eth $limiter rate ${1}mbit")
	done
	batch tc "${commands[@]}"
}

# cable pull|plug
cable() {
	local end

	for end in "${ends[@]}"; do
		printf %s "$end-eth" >"/sys/module/cable/parameters/$1" || exit
	done
}

# lose_some PPM
lose_some() {
	local end

	for end in "${ends[@]}"; do
		echo "$end-eth $1" >/sys/module/cable/parameters/lose || exit
	done
}

plug() {
	[[ $2 == @(ini|tgt)[01] ]] || die "$1 needs a device"
	if [[ $1 == add ]]; then
		[[ ! -e /sys/class/infiniband/$2 ]] || die "\"$2\" is already present"
		rdma link add "$2" type rxe netdev "$2-eth"
	else
		[[ -e /sys/class/infiniband/$2 ]] || die "\"$2\" is already removed"
		rdma link delete "$2"
	fi
}

link_devices() {
	local -A roles=([ini]=initiator [tgt]=target)
	local device name guid json=''

	for device in /sys/class/infiniband/{ini,tgt}[01]; do
		[[ -e $device ]] || continue
		read -r guid <"$device/node_guid"
		name=${device##*/} guid=0x${guid//:/}
		json+="${json:+,$'\n '}{\"device\": \"$name\", \"role\": \"${roles[${name%?}]}\""
		json+=", \"description\": \"link${name#???}\", \"node_guid\": \"$guid\""
		json+=", \"ports\": [{\"port\": 1, \"guid\": \"$guid\"}]}"
	done
	echo "[$json]"
}

roce_command() {
	local end ends ppm

	[[ ${1-} == load ]] || loaded || die "no fabric is loaded"
	case "${1-} $#" in
	'load 1') load_links ;;
	'unload 1') unload_links ;;
	'cut 2') find_link "$2"; lose 100 "${ends[@]}"; cable pull ;;
	'blackhole 2') find_link "$2"; lose 100 "${ends[@]}" ;;
	'mute 2') find_link "$2"; lose 100 "$end" ;;
	'restore 2') find_link "$2"; lose 0 "${ends[@]}"; lose_some 0; cable plug ;;
	'lose 3') parse_percent "$3"; find_link "$2"; lose_some "$ppm" ;;
	'seed 2') echo "$2" 2>/dev/null >/sys/module/cable/parameters/seed || die "\"$2\" is not a seed" ;;
	'rate 3')
		[[ $3 =~ ^[0-9]+$ ]] || die "\"$3\" is not a number of Mbit/s"
		find_link "$2"
		limit_rate "$3"
		;;
	'add 2' | 'remove 2') plug "$@" ;;
	'counters 1' | 'drops 1' | 'qps 1') print_object "$1" ;;
	'devices 1') link_devices ;;
	'ack-floor 2' | 'apm 3' | 'mismatch 3' | 'migrate 2' | 'pause 2' | 'resume 2' | \
		'mtu 3' | 'spoil 3' | 'detain 2' | 'release 2' | 'paths 1' | \
		'habit 4' | 'habits 1' | 'guid 3' | 'delay 3' | 'work 1')
		die "RoCE links have no $1"
		;;
	*) usage ;;
	esac
}
