# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# What the test's units run in the guest with systemd.

export PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root WAIT_LIMIT=300
# shellcheck source=tools/testing/guest/lib/common.sh
. /opt/test/lib/common.sh
[[ -p /opt/test/never ]] || mkfifo /opt/test/never

load_fabric() {
	modprobe -a ib_umad ib_uverbs && insmod /opt/test/softib.ko && fabric load /opt/test/topology
}

# The fabric and the target, with a disk that outlasts the boot.
start_lab() {
	set -e
	mkdir -p /run/lab
	ln -sf /opt/test/disk /run/lab/disk
	[[ -e /sys/module/softib ]] || load_fabric
	lab sm start
	lab target "$protocol" 64
}

# The script gets $boot, from 1 on. It ends the test unless it has called next_boot.
run_script() {
	local status how words limit

	echo >>/opt/test/boots
	mapfile words </opt/test/boots
	# In guest time. A guest that builds gets no limit.
	[[ -e /var/lib/dkms/ib-mpath || -e /opt/clone ]] && limit=900 || limit=0
	boot=${#words[@]} timeout --foreground $limit bash /opt/test/script </dev/null &>/dev/ttyS1
	status=$?
	if ((status == 0)) && read -r how words </run/next-boot; then
		echo "<4>guest: next boot $words" >/dev/kmsg
		exec systemctl --no-block "$how"
	fi 2>/dev/null
	((status == 0)) || journalctl -b -n 35 -o short-monotonic --no-pager &>/dev/ttyS1
	echo "<4>guest: exit status $status" >/dev/kmsg
	echo b >/proc/sysrq-trigger
}

"$1"
