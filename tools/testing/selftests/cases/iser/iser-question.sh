# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# description: if LIO accepts the login that only asks about a dead session, other initiators do not wait
# vm: --topology dual-rail --lmc 0 --icount
# vm: --mutate tools/testing/selftests/mutations/two-connections.sed
# protocols: (iser)

# shellcheck source=tools/testing/selftests/lib/mpath.sh
. "$SELFTESTS/lib/mpath.sh"

lab target iser 16
read_tpgs
echo 2 >"${tpgs[0]}/param/MaxConnections"
mapfile -t endpoints < <(lab endpoints iser)
disk=$(lab connect iser "${slow_links[@]}" apm=off prove=off)
await_spread 2 2 2

# With no command to time out, the target keeps the session.
strike blackhole initiator0
wait_for 'logged "No response for proposed key"'
asked=$SECONDS
echo "${endpoints[1]/lab:initiator/lab:other},group=other,duplicates=allow,ports=ini1" \
	>"$add_target"
wait_for 'logged "group1: (lane. up|.*login)"'
assert '((SECONDS - asked < 5))' "another initiator waited for $((SECONDS - asked)) s"
assert 'logged "group1: lane. up"'

fabric restore initiator0
await_spread 2 2 2
moves_data "$disk"
counters_are 0 "$some" 0 0
