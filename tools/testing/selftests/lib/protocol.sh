# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# Where SRP and iSER differ, for the cases that run both.

add_target=/sys/class/ib_mpath/$protocol/add_target
lio=/sys/kernel/config/target

case $protocol in
srp)
	# The group's fence_proof.
	proof=cm
	# The writes that fill a lane: the target's credits, less those kept in reserve.
	lane_depth=119
	# What the stock initiator needs to sit out congestion, and logs when it is disturbed.
	stock_patience=(tl_retry_count=7 ch_count=1)
	stock_trouble='Relogin|ib_srp: (failed|reconnect|connection closed)'
	# An edit that makes an endpoint name an unknown target, and the note that follows.
	misname='s/id_ext=0/id_ext=1/'
	unknown_note=(no-login 'no such id_ext and ioc_guid')
	disabled_note='no-login.*not enabled'
	;;
iser)
	proof=session
	lane_depth=63
	stock_patience=('node.conn[0].timeo.noop_out_interval=0')
	stock_trouble='detected conn error'
	misname='s/:disk,/:other,/'
	unknown_note=(login-refused 'no target of that name')
	disabled_note='login-refused.*in service'
	;;
esac

# Sets tpgs to the target's portal groups, in the order of its ports.
read_tpgs() {
	if [[ $protocol == srp ]]; then
		tpgs=("$lio"/srpt/*:*/tpgt_1)
	else
		tpgs=("$lio"/iscsi/*/tpgt_*)
	fi
}

# For a guest that runs in wall time, before it connects. LIO ends a session if a write's data
# takes 3 s, as it can on a busy host. Only an ACL of the initiator's own can allow more.
patient_target() {
	local acl tpgs

	[[ $protocol == iser ]] || return 0
	read_tpgs
	acl=${tpgs[0]}/acls/iqn.2003-01.org.linux-iscsi.lab:initiator
	mkdir -p "$acl/lun_0"
	ln -s "${tpgs[0]}/lun/lun_0" "$acl/lun_0/disk"
	echo 60 >"$acl/attrib/dataout_timeout"
}

# Gives each of the target's two ports a portal group, as SRP always has.
separate_ports() {
	[[ $protocol != srp ]] || return 0
	if [[ -d /sys/class/infiniband/tgt0/ports/2 ]]; then
		lab portal 10.1.0.2 tgt0:2 2
	else
		lab portal 10.0.1.2 tgt1:1 2
	fi
}
