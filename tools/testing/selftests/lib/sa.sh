# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# What the cases about the SA share.

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

sa=/sys/class/ib_mpath/sa
ini_port=/sys/class/infiniband/ini0/ports/1

# sa_counts COUNTER TEST: such as '> 0'.
sa_counts() {
	local value

	read -r value <"$sa/$1" && eval "((value $2))"
}

# sa_port_is PATTERN: what follows the name of the only port in use.
sa_port_is() {
	local state

	# shellcheck disable=SC2053
	read -r _ state <$sa/ports && [[ $state == $1 ]]
}

# add_group N ENDPOINT: groupN, which the target takes for another initiator.
add_group() {
	local endpoint=$2

	case $protocol in
	srp) endpoint+=,initiator_ext=$1 ;;
	iser) endpoint=${endpoint/initiator=iqn.????/initiator=iqn.199$1} ;;
	esac
	echo "$endpoint,group=other$1,ports=ini0" >"$add_target"
}

# Sets lid to where it listens. OpenSM's next full sweep undoes this.
use_scripted_sa() {
	lid=$(($(</sys/class/infiniband/tgt0/ports/1/lid)))
	ibportstate -C sm0 $(($(<$ini_port/lid))) 1 smlid $lid >/dev/null
	wait_for '(($(<$ini_port/sm_lid) == lid))'
}

# lid_of DESCRIPTION: in $switches, which is what ibswitches says.
lid_of() {
	[[ $switches =~ \"$1\"[^$'\n']*\ lid\ ([0-9]+) ]] || fail "no $1 in $switches"
	echo "${BASH_REMATCH[1]}"
}
