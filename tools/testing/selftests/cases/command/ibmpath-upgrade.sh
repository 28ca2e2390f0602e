# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# description: the command works with the modules that an upgrade leaves loaded, and write-only files cannot be read
# vm: --icount
# kernels: 6.12
# protocols: srp

# shellcheck source=tools/testing/selftests/lib/ibmpath.sh
. "$SELFTESTS/lib/ibmpath.sh"

lab target "$protocol" 16
lab connect "$protocol" apm=off >/dev/null
await_group 'all_lanes none'
class=/sys/class/ib_mpath

echo "a write-only file that an admin has made readable"
mapfile -t files < <(find "$class"/*/ -maxdepth 1 -type f -perm 200)
assert_match "${files[*]}" 'group0/rescan'
for file in "${files[@]}"; do
	chmod u+r "$file"
	assert_fails cat "$file"
done

echo "a group without note_fields"
codes=$(status '[.notes[].code]')
assert_match "$codes" '"[a-z-]+"'
mkdir -p /tmp/class/group0
ln -s "$(realpath $class/group0)"/* /tmp/class/group0
rm /tmp/class/group0/note_fields
for each in "$class"/*; do
	[[ $each == */group0 ]] || ln -s "$(realpath "$each")" /tmp/class
done
mount --bind /tmp/class $class
assert_eq "$(status '[.notes[].code]')" "$codes"
answers 0 '' set group0 lanes=2
umount $class
await_group 'all_lanes none 2'
