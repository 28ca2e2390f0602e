# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: under multipathd a shutdown rides out an outage of up to shutdown_timeout, and no longer one
# vm: --topology one-switch --lmc 0 --icount
# kernels: 6.12
# protocols: srp (iser)

# shellcheck source=tools/testing/selftests/lib/ibmpath.sh
. "$SELFTESTS/lib/ibmpath.sh"

map=/dev/mapper/mpatha limit=30

path_has_failed() {
	[[ $(dmsetup status mpatha) == *' F '* ]]
}

mkdir -p /etc/ibmpath /etc/multipath/conf.d /mnt/data
printf '%s\n' 'version = 1' "shutdown_timeout = $limit" >/etc/ibmpath/ibmpath.conf
sed -i 's/^defaults {/&\n\tchecker_timeout 3/' /etc/multipath.conf
# As multipathd's built-in table has it for some arrays.
sed -i 's/no_path_retry.*/no_path_retry fail/' /etc/multipath.conf
lab target "$protocol" 16
disk=$(lab connect "$protocol" no_path_timeout=forever fence_timeout=1)
modprobe -a dm_multipath dm_service_time
multipathd -d &>/tmp/multipathd.log &
echo $! >/run/lab/multipathd.pid
wait_for '[[ -b $map ]]'
mkfs.ext4 -q -E nodiscard $map
mount $map /mnt/data
head -c 1M /dev/urandom >/tmp/data
cp /tmp/data /mnt/data/file

answers 0 '^$' prepare-shutdown
assert_fails grep -rq no_path_retry /etc/multipath/conf.d
fabric blackhole target
began=$SECONDS
wait_for path_has_failed
umount /mnt/data &
nap $((began + limit - 8 - SECONDS))
assert 'running $! && path_has_failed' 'the unmount waits in the map'
fabric restore target
wait $!
assert_fails logged 'error, dev dm-'
debugfs -R 'cat file' $backing 2>/dev/null | cmp - /tmp/data

mount $map /mnt/data
cp /tmp/data /mnt/data/lost
fabric blackhole target
began=$SECONDS
wait_for path_has_failed
umount /mnt/data &
wait_for '! running $!'
assert "((SECONDS - began >= limit && SECONDS - began < limit + 15))" "after $((SECONDS - began)) s"
assert 'logged "error, dev dm-"'
wait_for '! pgrep -x ibmpath -r S,R >/dev/null'
fabric restore target
