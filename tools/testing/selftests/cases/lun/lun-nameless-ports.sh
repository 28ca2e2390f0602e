# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: LUNs without identity behind two TCP ports of one address are not taken for one disk
# vm: --topology one-switch --lmc 0 --icount
# kernels: 6.12
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/luns.sh
. "$SELFTESTS/lib/luns.sh"

lab target iser 16
endpoint=$(lab endpoints iser)
address=${endpoint##*dest=}
make_backstore nameless '' fileio "fd_dev_name=$backing,fd_dev_size=$((16 << 20))"
export_lun 0 0 "$backstore"

tpg=$lio/iscsi/iqn.2003-01.org.linux-iscsi.lab:disk/tpgt_2
mkdir -p "$tpg/np/${address%:*}:3261"
echo 1 >"$tpg/np/${address%:*}:3261/iser"
echo 0 | tee "$tpg"/attrib/{authentication,demo_mode_write_protect} >/dev/null
echo 1 | tee "$tpg"/{attrib/generate_node_acls,enable} >/dev/null
file_backstore other '' 16
export_lun 1 0 "$backstore"

echo "$endpoint,ports=ini0,apm=off,no_path_timeout=5" >"$add_target"
await_disk
echo "${endpoint%:*}:3261" >"$add_target"
moves_data "$disk"

echo 0 >"${tpg%2}1/enable"
wait_for 'logged "up from .*:3261"'
assert '! write_block "$disk" 0 A 2>/dev/null'
assert 'logged "carries nothing for LUN 0"'
cmp -n 16M /run/lab/other /dev/zero
