# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# lab: NVMe over RDMA, both ends, for benchmarks to compare with.

nvmet=/sys/kernel/config/nvmet
nqn=nqn.2014-08.org.nvmexpress.lab:disk
nvme_port=4420

export_nvme() {
	local subsystem=$nvmet/subsystems/$nqn port address setting n=0

	list_ports
	[[ $roce ]] || start_ipoib
	[[ ! -d $subsystem ]] || return 0
	# The initiator's settings come first, since the target would load that module without them.
	modprobe --first-time nvme_core io_timeout=1 admin_timeout=1 iopolicy=round-robin
	modprobe nvmet_rdma
	mkdir -p "$subsystem/namespaces/1"
	for setting in attr_allow_any_host=1 namespaces/1/{device_path=$disk_file,buffered_io=1,enable=1}; do
		printf %s "${setting#*=}" >"$subsystem/${setting%%=*}"
	done
	for port in "${target_ports[@]}"; do
		port_address "$port"
		mkdir $nvmet/ports/$((++n))
		for setting in trtype=rdma adrfam=ipv4 "traddr=$address" trsvcid=$nvme_port; do
			echo "${setting#*=}" >"$nvmet/ports/$n/addr_${setting%%=*}"
		done
		# The most that an initiator may ask for. Linux 6.1 has no such setting.
		setting=$nvmet/ports/$n/param_max_queue_size
		[[ ! -e $setting ]] || echo 256 >"$setting"
		ln -s "$subsystem" "$nvmet/ports/$n/subsystems/"
	done
}

# Sets disk, once it has that many paths.
nvme_complete() {
	local paths=(/sys/block/nvme*c*n1) disks=(/dev/nvme*n1)

	((${#paths[@]} == $1 && ${#disks[@]})) && disk=${disks[0]}
}

# connect_nvme MOST: a controller for each target port. A lone port gets two.
connect_nvme() {
	local port address addresses=()

	list_ports
	for port in "${target_ports[@]}"; do
		port_address "$port"
		addresses+=("$address")
	done
	((${#addresses[@]} > 1)) || addresses+=("$address")
	addresses=("${addresses[@]:0:$1}")
	modprobe nvme_rdma
	for address in "${addresses[@]}"; do
		echo "transport=rdma,nqn=$nqn,traddr=$address,trsvcid=$nvme_port,duplicate_connect,keep_alive_tmo=1,reconnect_delay=1$suffix" \
			>/dev/nvme-fabrics || die "nvme_rdma could not connect: $(dmesg -t | tail -n 3)"
	done
	poll "nvme_complete ${#addresses[@]}" || die "the disk did not appear"
	udevadm settle
}
