# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# description: OpenSM survives a path query whose outdated table leads to a switch that it has found and not yet routed
# vm: --icount --module tools/testing/selftests/modules/scripted_sa
# kernels: 6.12
# protocols: srp

# shellcheck source=tools/testing/selftests/lib/sa.sh
. "$SELFTESTS/lib/sa.sh"

script=/sys/module/scripted_sa/parameters

lab target srp 16
modprobe scripted_sa
lab connect srp failback_ms=100 >/dev/null
await_group three_spines
switches=$(ibswitches -C sm0)
hop=$' ([0-9]+) leaf0\nthere [^\n]* spine2'
[[ $(cat "$group"/lane[0-9]*/primary) =~ $hop ]] || fail "no lane crosses spine2"
up=${BASH_REMATCH[1]}
fabric cut spine2
await_group 'armed_without spine2 && ! has_note .'

# From now on leaf0 seems to send everything to spine2.
echo "0x15,0,$(lid_of leaf0),8,64,$up" >$script/damage
use_scripted_sa
echo 1 >"$group/rescan"
await_group 'has_note "untraced.*leads nowhere"'

# A silent node draws out the sweep that finds the switch.
fabric blackhole host1
fabric restore spine2
wait_for 'echo 1 >$group/rescan; has_note "untraced.*withholds"'
fabric restore host1
echo 0 >$script/damage
echo 1 >"$group/rescan"
await_group 'three_spines && ! has_note untraced'
