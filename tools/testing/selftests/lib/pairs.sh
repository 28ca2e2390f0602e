# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154
# Striping between every initiator and every target of three-spine.

declare -A traced=()

# Sets route to "GUID:IN:OUT ..." by ibtracert. Its lines are "[OUT] -> switch port {GUID}[IN]".
ibtracert_route() {
	local line

	route=${traced[$1,$2]-}
	[[ -z $route ]] || return 0
	while read -r line; do
		[[ $line =~ ^\[([0-9]+)\]\ -\>\ ([a-z]+)\ port\ \{(0x[0-9a-f]+)\}\[([0-9]+)\] ]] || continue
		route+=${route:+:${BASH_REMATCH[1]}}
		[[ ${BASH_REMATCH[2]} != switch ]] || route+=" ${BASH_REMATCH[3]}:${BASH_REMATCH[4]}"
	done < <(ibtracert "$1" "$2")
	route=${route# }
	traced[$1,$2]=$route
}

check_routes() {
	local verdict slid dlid there back paths=0

	{
		read -r verdict disk
		assert_eq "$verdict" true "all armed, and no alternate shares a spine with its primary"
		while IFS=, read -r slid dlid there back; do
			ibtracert_route "$slid" "$dlid"
			assert_eq "$there" "$route" "the route from $slid to $dlid"
			ibtracert_route "$dlid" "$slid"
			assert_eq "$back" "$route" "the route back from $dlid to $slid"
			paths=$((paths + 1))
		done
	} < <(status "$spines_of"'
		def leg: map("\(.guid):\(.in):\(.out)") | join(" ");
		"\('"$all_armed"' and all(.lanes[];
			(.primary | spines) as $p | $p != [] and $p - (.alternate | spines) == $p) and
			all(.lanes[] | .primary, .alternate;
			    (.switches | sort) == ([.there[], .back[] | .guid] | unique))
		) \(.disks[0])",
		(.lanes[] | .primary, .alternate | "\(.slid),\(.dlid),\(.there | leg),\(.back | leg)")')
	assert_eq $paths 6 "three lanes"
}

# DD-OPTION...: each spine must forward a quarter of what dd moves.
check_shares() {
	local before after spine

	before=$(fabric counters)
	dd count=4 bs=3M status=none "$@"
	after=$(fabric counters)
	for spine in spine{0,1,2}; do
		[[ $before$after =~ \"$spine\":\ ([0-9]+).*\"$spine\":\ ([0-9]+) ]]
		assert "((BASH_REMATCH[2] - BASH_REMATCH[1] >= 3 << 20))" "$spine: $before $after"
	done
}

check_all_pairs() {
	local endpoint device pairs=0

	lab target "$protocol" 16
	# udev would only add reads of its own.
	udevadm control --stop-exec-queue
	for endpoint in $(lab endpoints "$protocol"); do
		for device in /sys/class/infiniband/ini*; do
			echo "$endpoint,ports=${device##*/},stripe_kb=128" >"$add_target"
			await_group 'exists "$group"/host*/target*/*/block/sd*'
			check_routes
			wait_for "[[ -b $disk ]]"
			check_shares if="$disk" iflag=direct of=/dev/null
			check_shares if=/dev/zero of="$disk" oflag=direct conv=nocreat
			echo 1 >"$group/delete"
			pairs=$((pairs + 1))
		done
	done
	udevadm control --start-exec-queue
	assert_eq $pairs 16
}
