# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: start follows ibmpath.conf or refuses all of it, drains come back, and stop undoes it
# vm: --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/ibmpath.sh
. "$SELFTESTS/lib/ibmpath.sh"

conf=/etc/ibmpath/ibmpath.conf class=/sys/class/ib_mpath
mkdir /etc/ibmpath
lab target "$protocol" 16
endpoint=$(lab endpoints "$protocol")
if [[ $protocol == srp ]]; then
	lines=("Endpoint = ${endpoint^^}   # from ibsrpdm")
else
	IFS=, read -ra lines <<<"${endpoint/dest=/portal=}"
fi

# write [LINE]...: as Windows would, with those lines at the end.
write() {
	printf '%s\r\n' $'\xef\xbb\xbf# disks' 'version = 1' 'lanes = 3' 'fence_timeout = 7' \
		'wait = 5' 'drain = 0002:C902:0000:00FF' '' "[$protocol array]" "${lines[@]}" \
		'ports = ini0' 'lanes = 2' "$@" >$conf
}

no_group() {
	! exists $class/group*
}

write '[iser other]' 'target = iqn.2003-01.org.example:other' 'stall_ms = 0'
answers 1 "^ibmpath: $conf:$((13 + ${#lines[@]})): stall_ms takes a number from 1 to 10000$" start
assert 'no_group && [[ -z $(<$class/drains/list) ]]' "nothing is applied"

# A section that cannot be made yet does not keep the other's disk away.
write '[iser other]' 'target = iqn.2003-01.org.example:other'
answers 4 "no node record.*\[iser other\], at $conf:$((11 + ${#lines[@]}))" check
answers 4 'no node record' start
assert_eq "$(cat $class/group0/{name,lanes,fence_timeout} | xargs)" 'array 2 7'
assert '[[ -b /dev/sda ]]' "start has waited for the disk"
assert_match "$(<$class/drains/list)" ^0x0002c902000000ff
answers 0 'will be drained again' undrain 0x2C902000000FF

write 'no_path_timeout = Forever'
answers 0 '^$' start
assert_eq "$(echo $class/group*; cat $class/group0/no_path_timeout)" "$class/group0"$'\n'forever

# The file's checks are the kernel's.
compared=0
for setting in $(ibmpath set array); do
	printf '%s\n' version=1 "${setting%=*}=bogus" >/tmp/conf
	said=$(ibmpath check /tmp/conf 2>&1) && continue
	assert_fails eval 'echo "${setting%=*}=bogus" 2>/dev/null >$class/group0/set'
	assert_eq "${said#*:2: }, not \"bogus\"" "$(<$class/group0/last_error)"
	compared=$((compared + 1))
done
assert '((compared >= 13))'

wait_for '(($(<$class/group0/settled)))'
answers 0 '^$' drain spine0
read -r spine _ </var/lib/ibmpath/drains
exec 7</dev/sda
answers 1 'array stays connected, since it is in use' stop
exec 7<&-
modprobe -a loop dm_mod
loop=$(losetup --find --show /dev/sda)
answers 1 "/dev/sda is held by ${loop#/dev/}" stop
losetup -d "$loop"
answers 0 '^$' stop
assert no_group

# Nor does a portal that cannot be used yet keep its group away.
if [[ $protocol == iser ]]; then
	write 'portal = [fe80::2%late0]' 'portal = fe80::3'
	answers 4 'leaving out the portal .fe80::2%late0.*leaving out the portal fe80::3' check
	answers 4 'leaving out the portal' start
	assert '[[ -b /dev/sda ]]' "the other portals bring the disk"
	answers 0 '^$' stop
	assert no_group
	write 'no_path_timeout = forever'
fi

# As after a reboot. A target that is late is waited for, and then left to the kernel.
rmmod ib_mpath_srp ib_mpath_iser ib_mpath_scsi ib_mpath
fabric blackhole target
answers 3 'array has no disk after 5 s' start
fabric restore target
wait_for '[[ -b /dev/sda ]] && (($(<$class/group0/settled)))'
routes=$(cat $class/group0/lane*/{primary,alternate})
assert '[[ $routes == *spine1* && $routes != *"$spine"* ]]' "lanes keep off the saved drain"
answers 0 '^$' undrain spine0
assert_eq "$(</var/lib/ibmpath/drains)" ''

answers 0 '^$' prepare-shutdown
assert_eq "$(<$class/group0/no_path_timeout)" 60

# In a shutdown, what stands on the disk is taken down first.
dmsetup create lower --table '0 2048 linear /dev/sda 0'
dmsetup create upper --table '0 2048 linear /dev/mapper/lower 0'
udevadm settle
answers 0 '^$' stop
assert no_group
