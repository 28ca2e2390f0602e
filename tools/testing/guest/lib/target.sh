# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# lab: the stock kernel target. SRP and iSER export the same disk.

lio=/sys/kernel/config/target
backstore=$lio/core/fileio_0/lab
[[ ! -d $lio/core/iblock_0/lab ]] || backstore=$lio/core/iblock_0/lab
serial=1b3a7d00-5c4e-4f21-9a60-00000000d15c
disk_file=/run/lab/disk
iqn=iqn.2003-01.org.linux-iscsi.lab:disk
srp_port=5555

adopt_device() {
	[[ -b $1 ]] || die "$1 is not a block device"
	[[ ! -d $backstore ]] || die "there is a disk already"
	backstore=$lio/core/iblock_0/lab
	modprobe -a target_core_mod target_core_iblock
	mkdir -p $backstore
	echo "udev_path=$1" >$backstore/control
	echo $serial >$backstore/wwn/vpd_unit_serial
	echo 1 >$backstore/enable
}

# make_disk [MIB|DEVICE]: create the disk, or resize it. The file is sparse.
make_disk() {
	local bytes attribute

	[[ $1 || ! -d $backstore ]] || return 0
	if [[ $1 == /* ]]; then
		adopt_device "$1"
		return
	fi
	[[ $backstore != */iblock_0/* ]] || die "a device cannot be resized"
	[[ ${1:-256} =~ ^[1-9][0-9]{0,8}$ ]] || die "'$1' is not a size in MiB"
	bytes=$((${1:-256} << 20))
	truncate -s $bytes $disk_file
	if [[ -d $backstore ]]; then
		echo "fd_dev_size=$bytes" >$backstore/control
		return
	fi

	modprobe -a target_core_mod target_core_file
	mkdir -p $backstore
	echo "fd_dev_name=$disk_file,fd_dev_size=$bytes,fd_buffered_io=1" \
		>$backstore/control
	echo $serial >$backstore/wwn/vpd_unit_serial
	echo 1 >$backstore/enable
	for attribute in emulate_write_cache emulate_tpu emulate_tpws; do
		echo 1 >$backstore/attrib/$attribute
	done
}

# Sets id to the target's name, which outlasts a restart and the loss of an adapter.
srp_id() {
	if [[ ! -e $state/srp-id ]]; then
		read -r id <"${target_ports[0]%/ports/*}/node_guid"
		echo "${id//:/}" >"$state/srp-id"
	fi
	read -r id <"$state/srp-id"
}

# ib_srpt has no open mode. But under a port that is named by GUID it matches
# ACLs by the initiator's port GUID, whatever port ID the login carries; or, over
# rdma_cm, by the target's own address. Sets acls, for the target port just read.
name_acls() {
	local n=${device#tgt} port device number gid guid

	acls=("10.0.$n.2" "fd00:0000:0000:000$n:0000:0000:0000:0002")
	[[ -z $roce ]] || return 0
	acls=()
	for port in "${initiator_ports[@]}"; do
		read_port "$port"
		acls+=("$guid")
	done
}

has_session() {
	local file

	for file in "$1"/acls/*/lun_*/statistics/scsi_att_intr_port/port_ident; do
		! read -r _ <"$file" || return 0
	done 2>/dev/null
	return 1
}

# Removing an ACL races with the end of its sessions, so they end first.
remove_tpg() {
	local tpg=$1

	echo 0 >"$tpg/enable"
	poll '! has_session "$tpg"' || die "the target's sessions did not end"
	rm "$tpg"/acls/*/lun_*/disk "$tpg"/lun/lun_*/disk
	rmdir "$tpg"/acls/*/lun_* "$tpg"/acls/* "$tpg"/lun/lun_* "$tpg" "${tpg%/*}"
}

export_port() {
	local tpg acl acls instance

	read_port "$1"
	name_acls
	tpg=$lio/srpt/$guid/tpgt_1
	# An adapter that has left and come back is a new device, under the old name.
	instance=$state/exported.$(stat -c %i "$1")
	[[ ! -d $tpg || -e $instance ]] || remove_tpg "$tpg"
	if [[ ! -d $tpg ]]; then
		: >"$instance"
		mkdir -p "$tpg/lun/lun_0"
		ln -s $backstore "$tpg/lun/lun_0/disk"
	fi
	for acl in "${acls[@]}"; do
		[[ ! -d $tpg/acls/$acl ]] || continue
		mkdir -p "$tpg/acls/$acl/lun_0"
		ln -s "$tpg/lun/lun_0" "$tpg/acls/$acl/lun_0/disk"
	done
	echo 1 >"$tpg/enable"
}

export_srp() {
	local port id

	list_ports
	srp_id
	modprobe ib_srpt "srpt_service_guid=0x$id"
	for port in "${target_ports[@]}"; do
		export_port "$port"
	done
	[[ -z $roce ]] || echo $srp_port >$lio/srpt/discovery_auth/rdma_cm_port
}

# As on a target that shuts down, nothing is left to answer a login.
stop_srp() {
	local tpg

	[[ -d $lio/srpt ]] || return 0
	for tpg in "$lio"/srpt/*:*/tpgt_1; do
		echo 0 >"$tpg/enable"
	done
	for tpg in "$lio"/srpt/*:*/tpgt_1; do
		remove_tpg "$tpg"
	done
	rmdir $lio/srpt
	rmmod ib_srpt
}

export_iser() {
	local tpg=$lio/iscsi/$iqn/tpgt_1 portal

	[[ ! -d $tpg ]] || return 0
	if [[ $roce ]]; then portals=(10.0.{0,1}.2); else start_ipoib; fi
	modprobe -a iscsi_target_mod ib_isert
	mkdir -p $tpg/lun/lun_0
	ln -s $backstore $tpg/lun/lun_0/disk
	echo 0 >$tpg/attrib/authentication
	echo 1 >$tpg/attrib/generate_node_acls
	echo 0 >$tpg/attrib/demo_mode_write_protect
	for portal in "${portals[@]}"; do
		mkdir "$tpg/np/$portal:3260"
		echo 1 >"$tpg/np/$portal:3260/iser"
	done
	echo 1 >$tpg/enable
}

# Sets endpoints to one add_target string for each target port.
srp_endpoints() {
	local port id near far way

	[[ -d $lio/srpt ]] || die "there is no SRP target: run 'lab target srp'"
	[[ $roce || -z $ipv6 ]] || die "--ipv6 needs RoCE links"
	list_ports
	srp_id
	endpoints=()
	for port in "${target_ports[@]}"; do
		read_port "$port"
		way=dgid=${gid//:/},pkey=ffff,service_id=$id
		if [[ $roce ]]; then
			link_addresses "$device"
			way=src=$near,dest=$far:$srp_port
		fi
		endpoints+=("id_ext=$id,ioc_guid=$id,$way")
	done
}

# Sets portals to the iSER target's addresses.
iser_portals() {
	portals=("$lio/iscsi/$iqn"/tpgt_1/np/*)
	((${#portals[@]})) || die "there is no iSER target: run 'lab target iser'"
	portals=("${portals[@]##*/}")
}
