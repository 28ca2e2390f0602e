# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: start fails beside a stock session, whichever came first; check foresees it; stop keeps a registration
# vm: --topology one-switch --lmc 0 --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/ibmpath.sh
. "$SELFTESTS/ibmpath.sh"

conf=/etc/ibmpath/ibmpath.conf
mkdir /etc/ibmpath
lab target "$protocol" 16
endpoint=$(lab endpoints "$protocol")
if [[ $protocol == srp ]]; then
	lines=("endpoint = $endpoint")
else
	endpoint=${endpoint/dest=/portal=}
	IFS=, read -ra lines <<<"${endpoint/initiator=/&other.}"
fi
printf '%s\n' 'version = 1' 'no_path_timeout = 600' "[$protocol array]" "${lines[@]}" 'ports = ini0' >$conf

log_stock_out() {
	if [[ $protocol == srp ]]; then
		echo 1 | tee /sys/class/srp_remote_ports/*/delete >/dev/null
	else
		iscsiadm -m session --logout >/dev/null
	fi
	wait_for '[[ ! -e $stock ]]'
}

# The stock initiator is first.
stock=$(lab connect "$protocol" --stock)
answers 0 '^version' check
if [[ $protocol == srp ]]; then
	mkdir -p /etc/systemd/system/multi-user.target.wants
	ln -s /lib/systemd/system/srp_daemon.service /etc/systemd/system/multi-user.target.wants/
	advice="Put the line 'd ioc_guid="
else
	iscsiadm -m node -o update -n 'node.conn[0].startup' -v automatic
	advice="-n 'node.conn[0].startup' -v manual"
fi
answers 0 'also logs in' check
says "$advice"
answers 5 "has no disk, since this host has it as ${stock#/dev/}" start
says 'Log the other initiator out' "$advice"
group=$(echo /sys/class/ib_mpath/group*)
assert '! exists "$group"/host*/target*/*/block/*' 'there is no second disk'

# The advice works.
if [[ $protocol == srp ]]; then
	grep -o 'd ioc_guid=[0-9a-f]*' <<<"$said" >/etc/srp_daemon.conf
else
	eval "$(sed -n 's/^ *Run: //p' <<<"$said")"
fi
answers 0 '^version' check
log_stock_out
answers 0 '' start
find_disk
moves_data "$disk"

# ib_mpath is first.
stock=$(lab connect "$protocol" --stock)
wait_for 'grep -q shared "$group/conflicts"'
answers 5 "CRITICAL: .* is also ${stock#/dev/}" start
moves_data "$disk"
log_stock_out
wait_for '[[ -z $(<"$group/conflicts") ]]'
answers 0 '^$' start

sg_persist --out --register --param-sark=0xabc "$disk" >/dev/null
answers 1 'array stays connected: .*disconnect --force' stop
assert '[[ -b $disk ]]'
answers 0 '^$' prepare-shutdown
answers 0 '^$' stop
assert '[[ ! -e $group ]]' 'a shutdown is not refused'
