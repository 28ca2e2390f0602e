# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: a write that the target still holds when its lane dies never lands on top of a later one
# vm: --topology two-switch --lmc 0 --icount

# shellcheck source=tools/testing/selftests/mpath.sh
. "$SELFTESTS/mpath.sh"

# Both target ports export one disk, but on the second, writes take 15 s.
lab target srp 16
make_delayed_twin 15000
export_lun 1 0 "$backstore"
mapfile -t endpoints < <(lab endpoints srp)

target_holds() {
	local writes

	read -r _ _ _ _ writes _ < <(dmsetup status --noflush twin)
	((writes == $1))
}

# strand_write BLOCK FENCE: leaves A in the target's queue, on a lane that has died.
strand_write() {
	echo "${endpoints[1]},ports=ini0,apm=off,fence=$2" >"$add_target"
	await_disk
	write_block "$disk" "$1" A 2>/dev/null &
	writer=$!
	wait_for target_holds 1
	echo "${endpoints[0]}" >"$add_target"
	wait_for is redundancy full
	strike blackhole target:2
	wait_for is holds 1
}

# The stale copy has landed by now, so B must have come after it.
b_survives() {
	write_block "$disk" "$1" B
	wait_for target_holds 0
	assert_eq "$(letter_at "$backing" "$1")" B "block $1"
	lab disconnect
	fabric restore target:2
	lab sm stop
	lab sm start
}

strand_write 1 range
wait $writer
write_block "$disk" 2 C
assert_eq "$(letter_at "$disk" 1 iflag=direct)" A
assert 'target_holds 1' "A's replay, a read of it and a write elsewhere did not wait"
b_survives 1

strand_write 3 strict
wait $writer
assert 'target_holds 0' "A did not complete while the target held a copy"
b_survives 3

# A disconnect fails the withheld write, and the hold outlives it.
strand_write 5 strict
lab disconnect
assert_fails wait $writer
echo "${endpoints[0]},ports=ini0" >"$add_target"
await_disk
assert 'target_holds 1' "the stale copy is still to come"
b_survives 5
