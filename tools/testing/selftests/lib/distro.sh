# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# For the cases that run under --distro. Each defines boot1, boot2 and so on, and ends with boot$boot.

conf=/etc/ibmpath/ibmpath.conf
link=/dev/disk/by-id/wwn-0x60014051b3a7d005c4e4f219a6000000
release=$(uname -r)
group=/sys/class/ib_mpath/group0

# next_boot reboot|poweroff [KERNEL]: once the script has returned.
next_boot() {
	tr -d - </proc/sys/kernel/random/boot_id >/opt/test/last-boot
	echo "$1 ${2-6.12}" >/run/next-boot
}

last_journal() {
	journalctl -b "$(</opt/test/last-boot)" -o cat
}

booted() {
	timeout 300 systemctl is-system-running --wait >/dev/null || (($? != 124))
}

# The stage has installed the DKMS package already, unless the guest is to build.
install_packages() {
	local debs=(/opt/ibmpath_*.deb)

	[[ -e /var/lib/dkms/ib-mpath ]] || debs+=(/opt/ib-mpath-dkms_*.deb)
	dpkg -i "${debs[@]}" >/dev/null
}

# write_conf [LINE]...: the lab's target, as the group "array".
write_conf() {
	local endpoint

	{
		printf '%s\n' 'version = 1' "$@" "[$protocol array]" 'ports = ini0'
		for endpoint in $(lab endpoints "$protocol"); do
			if [[ $protocol == srp ]]; then
				echo "endpoint = $endpoint"
			else
				endpoint=${endpoint/dest=/portal=}
				echo "${endpoint//,/$'\n'}"
			fi
		done
	} >$conf
}

# connect_for_good [LINE]...
# shellcheck disable=SC2120
connect_for_good() {
	systemctl -q enable --now lab
	write_conf "$@"
	systemctl -q enable --now ibmpath
	wait_for '[[ -b $link ]]'
}

# make_filesystem DEVICE: /data, in fstab.
make_filesystem() {
	mkfs.ext4 -q -E nodiscard "$1"
	mkdir /data
	echo "$1 /data ext4 _netdev 0 2" >/etc/fstab
	systemctl daemon-reload
	systemctl start data.mount
}

# dirty NAME: 2 MiB in the page cache, which nothing but an unmount will write.
dirty() {
	echo 0 >/proc/sys/vm/dirty_writeback_centisecs
	head -c 2M /dev/urandom >"/opt/test/data.$1"
	cp "/opt/test/data.$1" "/data/$1"
}

intact() {
	cmp "/opt/test/data.$1" "/data/$1"
}

kill_fabric() {
	local reads writes

	assert_eq "$(<$group/no_path_timeout)" forever
	dirty lost
	sync -f /data
	dd if=/dev/urandom of=/data/lost bs=1M count=2 conv=notrunc status=none
	fabric blackhole target
	# Not by a process, which could keep /data from being unmounted.
	echo 1 | tee /proc/sys/vm/dirty_{expire,writeback}_centisecs >/dev/null
	wait_for '! grep -qsx "active\|suspect" $group/lane[0-9]*/state'
	read -r reads writes </sys/block/sda/inflight
	((writes)) || fail "no write is waiting"
}

# The waiting writes failed, and systemd had to give up on nothing.
last_shutdown_failed_io() {
	local journal

	journal=$(last_journal)
	[[ $journal == *' error, dev '* ]] || fail "no I/O failed at the last shutdown"
	[[ $journal == *'Unmounted data.mount'* ]] || fail "/data was not unmounted"
	! grep -E 'timed out\. (Killing|Terminating)|still around after' <<<"$journal" ||
		fail "systemd gave up on something"
}

last_shutdown_was_clean() {
	local journal

	journal=$(last_journal)
	[[ $journal == *'Unmounted data.mount'*'Stopping ibmpath.service'*'Synchronizing SCSI cache'* &&
		$journal == *'Stopped ibmpath.service'*'Stopping lab.service'* ]] ||
		fail "out of order: $(tail -n 60 <<<"$journal")"
	! grep -E 'I/O error| error, dev |stays connected|ibmpath.*Failed' <<<"$journal" || fail "it was not clean"
	! grep 'recovering journal' < <(journalctl -b -o cat) || fail "the filesystem needed recovery"
}

unload() {
	systemctl stop ibmpath
	rmmod ib_mpath_srp ib_mpath_iser ib_mpath_scsi ib_mpath
}

nothing_is_active() {
	assert '[[ ! -e /sys/module/ib_mpath ]]' "a module is loaded"
	assert_eq "$(systemctl show -P UnitFileState -P ActiveState ibmpath | sort | xargs)" \
		'disabled inactive'
	assert_eq "$(modinfo -F alias ib_mpath ib_mpath_{scsi,srp,iser})" '' aliases
}

nothing_is_left() {
	assert_eq "$(find /etc /lib/{modules,systemd,udev} /usr/{bin,local} /var/lib \
		/usr/share/{bash-completion,doc,man/man[58]} /usr/src /sys/module \
		-name 'linux-headers-*' -prune -o \( -name '*ib[-_]mpath*' -o -name '*ibmpath*' \) \
		-print)" '' "left behind"
	! grep -l ib_mpath /lib/modules/*/modules.dep || fail "depmod still lists them"
}
