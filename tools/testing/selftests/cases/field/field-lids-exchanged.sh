# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: two targets with different data get each other's LIDs under load; then the host gets others
# vm: --topology three-spine --lmc 1 --icount --target target --target host1
# kernels: 6.12
# protocols: (srp iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

groups=(/sys/class/ib_mpath/group{0,1})
loads=()

# exchange GUID GUID
exchange() {
	lab sm stop
	sed -i "s/^$1/first/; s/^$2/$1/; s/^first/$2/" /run/lab/guid2lid
	lab sm start
}

guid_of() {
	local gid

	read -r gid <"/sys/class/infiniband/$1/ports/1/gids/0"
	gid=${gid:20}
	echo "0x${gid//:/}"
}

# moved DEVICE OTHER: its LID changes, and each group works on paths that are true.
moved() {
	local lid=/sys/class/infiniband/$1/ports/1/lid old group lost=()

	old=$(<"$lid")
	for group in "${groups[@]}"; do
		lost+=("$(<"$group/lanes_lost")")
	done
	exchange "$(guid_of "$1")" "$2"
	assert "[[ $(<"$lid") != $old ]]" "the LID of $1"
	for n in 0 1; do
		group=${groups[n]}
		wait_for "! is lanes_lost ${lost[n]}"
		await_group 'all_lanes armed'
	done
	await_traffic
}

lab target "$protocol" 16
[[ $protocol == srp ]] || lab portal 10.0.1.2 tgt1:1 2
truncate -s 16M /run/lab/other
make_backstore other 2b3a7d00 fileio fd_dev_name=/run/lab/other,fd_dev_size=$((16 << 20))
export_lun 1 0 "$backstore"
mapfile -t endpoints < <(lab endpoints "$protocol")
files=("$backing" /run/lab/other)
printf -v options ,%s "${slow_links[@]}"

fabric rate ini0 25
for n in 0 1; do
	[[ $protocol == iser ]] || endpoints[n]+=,initiator_ext=$n
	echo "${endpoints[n]},group=disk$n,ports=ini0,no_path_timeout=forever$options" >"$add_target"
	group=${groups[n]} await_disk
	loads+=(--name="disk$n" --filename="$disk" --verify_pattern="0x3$n")
done
"${fio[@]}" --size=256k --bs=16k --iodepth=4 --rw=randwrite --verify=pattern --verify_fatal=1 \
	--loops=1000000 --verify_state_save=0 --trigger-file=/tmp/stop --output=/dev/null "${loads[@]}" &
load=$!
await_traffic

moved tgt0 "$(guid_of tgt1)"
moved ini0 0x0002c90300000051
: >/tmp/stop
wait $load
for n in 0 1; do
	assert_eq "$(tr -d '\0' <"${files[n]}" | tr -s 01)" $n "the data on disk $n"
done
