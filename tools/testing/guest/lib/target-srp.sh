# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# lab: the SRP target, ib_srpt.

srp_port=5555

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
remove_port() {
	local tpg=$1

	echo 0 >"$tpg/enable"
	poll '! has_session "$tpg"' || die "the target's sessions did not end"
	remove_tpg "$tpg"
	rmdir "${tpg%/*}"
}

export_port() {
	local tpg acl acls

	read_port "$1"
	name_acls
	tpg=$lio/srpt/$guid/tpgt_1
	! is_new "$1" srp || [[ ! -d $tpg ]] || remove_port "$tpg"
	if [[ ! -d $tpg ]]; then
		mkdir -p "$tpg/lun/lun_0"
		ln -s "$backstore" "$tpg/lun/lun_0/disk"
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
	[[ -z $roce ]] || echo $srp_port >"$lio/srpt/discovery_auth/rdma_cm_port"
}

# As on a target that shuts down, nothing is left to answer a login.
stop_srp() {
	local tpg

	[[ -d $lio/srpt ]] || return 0
	for tpg in "$lio"/srpt/*:*/tpgt_1; do
		echo 0 >"$tpg/enable"
	done
	for tpg in "$lio"/srpt/*:*/tpgt_1; do
		remove_port "$tpg"
	done
	rmdir "$lio/srpt"
	rmmod ib_srpt
}

# Sets endpoints to one add_target string for each target port.
srp_endpoints() {
	local port id near far way pkey

	[[ -d $lio/srpt ]] || die "there is no SRP target: run 'lab target srp'"
	[[ $roce || -z $ipv6 ]] || die "--ipv6 needs RoCE links"
	list_ports
	srp_id
	endpoints=()
	for port in "${target_ports[@]}"; do
		read_port "$port"
		read -r pkey <"$port/pkeys/0"
		way=dgid=${gid//:/},pkey=${pkey#0x},service_id=$id
		if [[ $roce ]]; then
			link_addresses "$device"
			way=src=$near,dest=$far:$srp_port
		fi
		endpoints+=("id_ext=$id,ioc_guid=$id,$way")
	done
}
