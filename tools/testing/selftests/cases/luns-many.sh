# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a hundred LUNs appear under load, each with its own data, and go again
# vm: --topology two-switch --lmc 0 --icount
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/luns.sh
. "$SELFTESTS/luns.sh"

luns_are() {
	local disks=("$group"/host*/target*/*/block/*)

	((${#disks[@]} == $1))
}

# A process for each link would take most of the time.
link_all() {
	perl -e 'my ($from, $to) = @ARGV;
		for (1 .. 100) { mkdir "$to/lun_$_"; symlink "$from$_", "$to/lun_$_/disk" or die $! }' "$@"
}

lab target "$protocol" 16
disk=$(lab connect "$protocol" "${slow_links[@]}")
udevadm settle
udevadm control --stop-exec-queue
fabric rate sw0 25
fabric rate sw1 25
light_load_start "$disk"

mkdir -p "$lio"/core/fileio_1/many{1..100}
for n in {1..100}; do
	store=$lio/core/fileio_1/many$n
	printf '%-4096s' "disk $n" >"/run/lab/many$n"
	echo "fd_dev_name=/run/lab/many$n,fd_dev_size=4096" >"$store/control"
	printf '%08x' "$n" >"$store/wwn/vpd_unit_serial"
	echo 1 >"$store/enable"
done
read_tpgs
for tpg in "${tpgs[@]}"; do
	link_all "$lio/core/fileio_1/many" "$tpg/lun"
	for acl in "$tpg"/acls/*; do
		link_all "$tpg/lun/lun_" "$acl"
	done
done
wait_for luns_are 101
for n in {1..100}; do
	wait_for has_lun "$n"
	read -rn 8 name <"$found"
	assert_eq "$name" "disk $n"
done

for tpg in "${tpgs[@]}"; do
	rm "$tpg"/acls/*/lun_[1-9]*/disk "$tpg"/lun/lun_[1-9]*/disk
done
wait_for luns_are 1
await_traffic
load_stop
counters_are "$any" 0 0 0
