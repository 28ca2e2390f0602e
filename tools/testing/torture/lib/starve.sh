# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# Fails the allocations that have one of our modules on their stack. Debug kernel only.

injectors=(/sys/kernel/debug/{failslab,fail_page_alloc})
declare -A text_start text_end
allowance=0

# A module's code ends before the next module's begins. "all" spans ours.
find_code() {
	local name address ours previous='' order=''

	while read -r address name; do
		[[ -z $previous ]] || text_end[$previous]=$address
		text_start[$name]=$address text_end[$name]=0xffffffffffffffff
		previous=$name order+=" $name"
	done < <(awk '{ print $6, $1 }' /proc/modules | sort)
	[[ $order =~ (\ ib_mpath[a-z_]*)+ ]] && read -ra ours <<<"${BASH_REMATCH[0]}"
	[[ " ${order/"${BASH_REMATCH[0]}"}" != *' ib_mpath'* ]] ||
		die "another module lies between ours:$order"
	text_start[all]=${text_start[${ours[0]}]}
	text_end[all]=${text_end[${ours[-1]}]}
}

# set_injectors NAME=VALUE...
set_injectors() {
	local dir setting

	for dir in "${injectors[@]}"; do
		for setting; do
			echo "${setting#*=}" >"$dir/${setting%=*}"
		done
	done
}

prepare_injectors() {
	local cache

	[[ -d ${injectors[0]} ]] || die "this needs the debug kernel"
	find_code
	set_injectors verbose=0 ignore-gfp-wait=N times=0
	echo N >"${injectors[1]}/ignore-gfp-highmem"
	echo 0 >"${injectors[1]}/min-order"
	# The checkers allocate on our stacks too. Those failures would count, and test nothing.
	for cache in /sys/kernel/slab/!(kmemleak*|debug_objects*)/failslab; do
		echo 1 >"$cache"
	done
	echo Y >"${injectors[0]}/cache-filter"
}

# starve MODULE|all DEPTH INTERVAL TIMES: of the allocations with that code in the
# innermost DEPTH frames, every INTERVALth fails, TIMES times.
starve() {
	allowance=$4
	set_injectors require-start="${text_start[$1]}" require-end="${text_end[$1]}" \
		stacktrace-depth="$2" interval="$3" times="$4" probability=100
}

# Sets injected to the failures since starve.
count_injected() {
	local dir left

	injected=0
	for dir in "${injectors[@]}"; do
		read -r left <"$dir/times"
		injected=$((injected + allowance - left))
	done
}

stop_starving() {
	set_injectors probability=0
	count_injected
}
