# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# description: ibnetdiscover, saquery and ibtracert agree with the topology file
# vm: --no-product --initiator initiator --target target --target 0x2c90300000090
# kernels: 6.12

# One line for each end of each link, without the subnet manager's.
links() {
	gawk -F'"' '/^(Switch|Ca)/ { node = $2 " " $4 }
		/^\[/ && (node $2) !~ /H-02ff/ { sub(/[ \t].*/, "", $3); print node, $1, $2, $3 }' |
		sort
}

expected=$(links </opt/test/topology)
assert_eq "$(ibnetdiscover | links)" "$expected" ibnetdiscover
assert_eq "$(saquery LR | grep -c FromLID)" $(($(wc -l <<<"$expected") + 2)) "link records"
assert_eq "$(fabric devices | jq -r 'map(.device + "=" + .description) | join(" ")')" \
	'ini0=initiator tgt0=target tgt1=host1 sm0=sm'

from=$(($(</sys/class/infiniband/ini0/ports/1/lid)))
to=$(($(</sys/class/infiniband/tgt0/ports/1/lid)))
assert_eq "$(saquery -p --sgid-to-dgid fe80::2:c903:0:61-fe80::2:c903:0:71 | grep -c dlid)" 16 \
	"path records at LMC 2"

# Each DLID's traced spine is the one whose loss stops a packet to that LID.
declare -A spines
for bits in 0 1 2 3; do
	route=$(ibtracert $((from + 3 - bits)) $((to + bits)))
	assert_match "$route" '"initiator".*"leaf0".*"(spine[012])".*"leaf1".*"target"'
	spine=${BASH_REMATCH[1]}
	spines[$spine]=1
	assert_match "$(smpquery -C ini0 nodedesc $((to + bits)))" 'target$'
	fabric mute "$spine:2"
	assert_fails smpquery -C ini0 -t 20 nodedesc $((to + bits)) &>/dev/null
	fabric restore "$spine"
done
assert_eq ${#spines[@]} 3 "spines in use"
assert_match "$(smpquery -C ini0 -c nodedesc "$(saquery -L leaf1)" 0,2)" 'host1$' "LID, then DR"
