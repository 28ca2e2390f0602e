# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: a late transfer on a live lane meets no key, and no read gets another's data
# vm: --topology one-switch --lmc 0 --icount --module tools/testing/selftests/modules/scripted_srp
# kernels: 6.12
# protocols: srp

# shellcheck source=tools/testing/selftests/lib/scripted-srp.sh
. "$SELFTESTS/lib/scripted-srp.sh"
# shellcheck source=tools/testing/selftests/lib/speed.sh
. "$SELFTESTS/lib/speed.sh"

# Leaves the letter S in each of the lane's buffers.
warm() {
	await_group 'all_lanes none 1'
	until_copied "${fio[@]}" --filename="$disk" --name=warm --bs=4k --size=256k --rw=rw \
		--buffer_pattern='"S"' --loops=2 --output=/dev/null
}

# flaw PARAMETER=VALUE...: for the next command.
flaw() {
	tell sends=4096 admits=0 sense=0 flawed=1 "$@"
}

# Sets got to the letters of block 100, with - for zeroes.
read_block() {
	got=$(dd if="$disk" bs=4k skip=100 count=1 iflag=direct status=none | tr '\0' - | tr -s A-Z-)
}

# late read|write|beyond done|refused
late() {
	assert 'counts flawed "== 0"' "the command had its flaw"
	assert 'all_lanes none 1' "the lane lives"
	note_counters
	tell "late=$1"
	wait_for '[[ $(<$script/outcome) != none ]]'
	assert_eq "$(<$script/outcome)" "$2" "a late $1"
	[[ $2 == 'done' ]] || { wait_for 'rose lanes_lost'; warm; }
}

start_scripted_srp scst=1
connect_scripted ports=ini0,lanes=1,apm=off,fence_timeout=1
# Its reads would take the flaws.
udevadm control --stop-exec-queue
head -c 256K /dev/zero | tr '\0' S | dd of="$disk" bs=256K iflag=fullblock oflag=direct status=none
write_block "$disk" 100 A
warm

echo "after a good command the key stands, for one buffer and in one direction"
flaw && read_block && late write 'done'
read_block
assert_eq "$got" A
flaw && read_block && late beyond refused
flaw && read_block && late read refused
flaw && write_block "$disk" 101 B && late read 'done'
late write refused

echo "after any other it has changed"
for flaws in 'sends=2048 admits=1' 'sends=2048' 'sends=0' 'sends=4000'; do
	# shellcheck disable=SC2086 # several
	flaw $flaws
	read_block
	assert_eq "$got" A "a read that was repeated after $flaws"
	late write refused
done
assert 'logged "without sending all its data"'
flaw sense=0x031100
assert_fails write_block "$disk" 101 C
late read refused

echo "what the target does not send is zeroes"
flaw sends=2100 sense=0x011700
read_block
assert_eq "$got" A- "a read that ends in RECOVERED ERROR"
late write refused
flaw sends=0 flawed=100
assert_fails dd if="$disk" of=/dev/null bs=4k skip=100 count=1 iflag=direct
tell flawed=0
round_trip
assert_no_violation
