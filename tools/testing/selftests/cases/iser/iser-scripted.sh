# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: a target's bad reply costs one lane and no data; pings, logout requests, narrow windows and redirects are obeyed
# vm: --topology one-switch --icount --module tools/testing/selftests/modules/scripted
# kernels: 6.12
# protocols: iser

# shellcheck source=tools/testing/selftests/lib/scripted.sh
. "$SELFTESTS/lib/scripted.sh"

connect() {
	local settings=ports=ini0,lanes=3,apm=off,policy=round-robin,stripe_kb=32,fence_timeout=1

	echo "${endpoint%:*}:3261,$settings" >/sys/class/ib_mpath/iser/add_target
}

await_lanes() {
	await_spread 3 1 1
	wait_for counts sessions "== ${1-3}"
}

attach() {
	await_lanes "$@"
	wait_for 'disks=("$group"/host*/target*/*/block/*); disk=/dev/${disks[*]##*/}; [[ -b $disk ]]'
	udevadm settle
}

# Eight stripes, so that every lane has several at once, and one small command.
write_anew() {
	head -c 260K /dev/urandom >/tmp/written
	dd if=/tmp/written of="$disk" bs=260K oflag=direct conv=nocreat status=none
}

read_back() {
	dd if="$disk" bs=260K count=1 iflag=direct status=none | cmp - /tmp/written
}

# provoke FAULT COMMAND: exactly one lane is replaced.
provoke() {
	local lanes others before lane kept=0 faults

	read -r faults <$script/faults
	read_lanes
	before=" ${lanes[*]} "
	note_counters
	echo "$1" >$script/fault
	"$2"
	assert "counts faults '== $faults + 1'" "$1 met a command"
	wait_for 'read_lanes && [[ " ${lanes[*]} " != "$before" ]]'
	await_lanes
	read_lanes
	for lane in "${lanes[@]}"; do
		[[ $before != *" $lane "* ]] || kept=$((kept + 1))
	done
	assert_eq $kept 2 "lanes that outlived $1"
}

# kills_a_lane FAULT COMMAND CAUSE
kills_a_lane() {
	provoke "$1" "$2"
	logged "lost from [^"$'\n'"]*: $3" || fail "$1 was not named: $(dmesg -t | tail)"
	assert 'rose replays' "$1"
	counters_are 0 $((counted[lanes_lost] + 1)) "$some" 0
}

lab target iser 16
start_scripted_target luns=1
connect
attach
write_anew
read_back
counters_are 0 0 0 0

echo "Pings"
echo 1 >$script/ping
wait_for counts pongs '== 3'

echo "A logout request"
provoke ask-logout read_back
assert 'counts logouts "== 1"'
assert 'counts left_behind "== 3"' "the successor came first"
counters_are 0 0 0 0

echo "Bad replies"
kills_a_lane bad-tag read_back 'a reply has the unknown tag'
kills_a_lane bad-length read_back "a PDU's lengths do not fit it"
kills_a_lane bad-residual read_back "a reply's residual is larger than its request"
kills_a_lane function-response read_back 'a reply is of another kind than its request'
kills_a_lane wrong-key read_back 'a reply invalidated a key that is not its own'
kills_a_lane stray-key read_back 'the target invalidated a key out of turn'
kills_a_lane drop read_back 'the target is dropping the connection'
assert 'is holds 0'
kills_a_lane reject write_anew 'the target rejected a PDU as a protocol error'
assert 'rose holds' "a rejected write is in doubt"
read_back

echo "A disconnect"
assert 'counts logouts "== 1"' "a lane that failed does not log out"
lab disconnect
assert 'counts logouts "== 4"'

echo "A window of 1"
echo 1 >$script/window
connect
attach
write_anew
read_back

echo "A window that closes"
echo 0 >$script/window
read_back &
reader=$!
wait_for counts closures '== 3'
wait_for counts probes ">= $(<$script/probes) + 6"
assert "running $reader" "the rest of the read waits"
echo 16 >$script/window
wait $reader
counters_are 0 0 0 0
lab disconnect
assert 'counts logouts "== 7"'

echo "A redirect to itself, and then to LIO"
echo "${portal%:*}:3261,1" >$script/redirect
connect
wait_for has_note 'login-refused [^ ]+ to [^ ]+ the target redirects in circles'
assert 'counts redirects "> 1"'
assert '! logged "circles.*lane[0-9]+ up"'
# This target does not hang up after its answer, and nothing is left to wait for.
timeout 5 tee "$group/delete" <<<1 >/dev/null
connect
wait_for has_note login-refused
echo "${portal%:*}" >$script/redirect
attach 0
read_lanes
distinct '^endpoint (.*)' "${lanes[@]/%//primary}"
assert_eq "${found[*]}" "$portal"
moves_data "$disk"
assert '! has_note login-refused'
lab disconnect

assert_no_violation
rmmod scripted
