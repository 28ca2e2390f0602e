# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016
# description: each kind of adapter has its card's devices, limits and habits
# vm: --no-product --icount --topology two-switch --module tools/testing/softib/tests
# adapters: plain
# kernels: 6.12

sys=/sys/class/infiniband

# become KIND HCA_TYPE FIRMWARE HABITS
become() {
	lab sm stop
	fabric unload
	fabric load /opt/test/topology --adapter "$1"
	lab sm start
	assert_eq "$(<$sys/ini0/hca_type) $(<$sys/tgt0/fw_ver)" "$2 $3"
	assert_match "$(fabric habits)" "tgt0 $1 ack-delay=16 ack-floor=268 .*command-ms=1 .*$4 .*reuse=on"
	modprobe softib_verbs || fail "$(dmesg -t | grep '^softib_verbs: ')"
	rmmod softib_verbs
	assert_match "$(dmesg -ct)" "ok the driver's limits"
}

states() {
	cut -c 4- $sys/ini*/ports/*/state | xargs
}

assert '[[ ! -e $sys/ini0/hca_type ]]'
assert_refused 'no habit "speed"' fabric habit ini0 speed 1
assert_refused '"2" is not a value of fence' fabric habit ini0 fence 2
assert_refused '"32" is not a value of ack-delay' fabric habit ini0 ack-delay 32
assert_refused 'needs a whole adapter' fabric habit sw0 hang on
assert_refused 'one device that has one port' fabric guid ini0:1 0x1234

become connectx-3 MT4099 2.42.5000 'fence=all hang=off migration=on path-bits=on'
assert '[[ -d $sys/ini0/ports/2 && ! -e $sys/ini1 ]]'
become connectx-4 MT4115 12.28.2006 'fence=reg hang=off migration=on path-bits=off'
become connectx-6 MT4123 20.39.1002 'fence=off hang=off migration=on path-bits=off'
assert_eq "$(<$sys/ini1/sys_image_guid)" "$(<$sys/ini0/sys_image_guid)"
assert '[[ $(<$sys/ini1/node_guid) != "$(<$sys/ini0/node_guid)" && ! -e $sys/ini0/ports/2 ]]'
assert_eq "$(ibnetdiscover | grep -c '^Ca.*"initiator"')" 2 "nodes of the card"

assert_refused 'no link on port 2' fabric cut ini0:2
fabric cut initiator:2
assert_eq "$(states)" 'ACTIVE DOWN'
fabric cut 0x2c90300000030
assert_eq "$(states)" 'DOWN DOWN'
fabric restore initiator
wait_for '[[ $(states) == "ACTIVE ACTIVE" ]]'

fabric habit initiator hang on
states >/dev/null &
wait_for '[[ $(fabric habits) == *hung=1* ]]'
fabric remove ini0
fabric habit ini1 hang off
wait $! || true
fabric remove initiator
assert '[[ ! -e $sys/ini1 ]]'
fabric add initiator
assert '[[ -e $sys/ini0 && -e $sys/ini1 ]]'
