# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# lab: the stock kernel target. SRP and iSER export the same disk.

lio=/sys/kernel/config/target
backstore=$lio/core/fileio_0/lab
disk_file=/run/lab/disk
iqn=iqn.2003-01.org.linux-iscsi.lab:disk

# make_disk [MIB]: create the disk, or resize it. The file is sparse.
make_disk() {
	local bytes attribute

	[[ $1 || ! -d $backstore ]] || return 0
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
	echo 1b3a7d00-5c4e-4f21-9a60-00000000d15c >$backstore/wwn/vpd_unit_serial
	echo 1 >$backstore/enable
	for attribute in emulate_write_cache emulate_tpu emulate_tpws; do
		echo 1 >$backstore/attrib/$attribute
	done
}

# ib_srpt has no open mode. But under a port that is named by GUID it matches
# ACLs by the initiator's port GUID, whatever port ID the login carries.
export_srp() {
	local port tpg acl acls=()

	list_ports
	read -r guid <"${target_ports[0]%/ports/*}/node_guid"
	modprobe ib_srpt "srpt_service_guid=0x${guid//:/}"
	for port in "${initiator_ports[@]}"; do
		read_port "$port"
		acls+=("acls/$guid/lun_0")
	done
	for port in "${target_ports[@]}"; do
		read_port "$port"
		tpg=$lio/srpt/$guid/tpgt_1
		[[ ! -d $tpg ]] || continue
		mkdir -p "$tpg/lun/lun_0" "${acls[@]/#/$tpg/}"
		ln -s $backstore "$tpg/lun/lun_0/disk"
		for acl in "${acls[@]}"; do
			ln -s "$tpg/lun/lun_0" "$tpg/$acl/disk"
		done
		echo 1 >"$tpg/enable"
	done
}

export_iser() {
	local tpg=$lio/iscsi/$iqn/tpgt_1 portal

	[[ ! -d $tpg ]] || return 0
	start_ipoib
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
	local port id

	[[ -d $lio/srpt ]] || die "there is no SRP target: run 'lab target srp'"
	read -r id </sys/module/ib_srpt/parameters/srpt_service_guid
	id=${id#0x}
	list_ports
	endpoints=()
	for port in "${target_ports[@]}"; do
		read_port "$port"
		endpoints+=("id_ext=$id,ioc_guid=$id,dgid=${gid//:/},pkey=ffff,service_id=$id")
	done
}

# Sets portals to the iSER target's addresses.
iser_portals() {
	portals=("$lio/iscsi/$iqn"/tpgt_1/np/*)
	((${#portals[@]})) || die "there is no iSER target: run 'lab target iser'"
	portals=("${portals[@]##*/}")
}
