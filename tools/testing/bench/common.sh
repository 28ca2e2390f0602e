# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# In the guest: what bench/run puts before every benchmark, once it has set initiators.
set -eu -o pipefail
# shellcheck source=tools/testing/guest/lib/common.sh
. /opt/test/lib/common.sh
# shellcheck source=tools/testing/guest/lib/load.sh
. /opt/test/lib/load.sh

wanted() {
	[[ " $initiators " == *" $1 "* ]]
}

# fio waits for its last requests, so whatever the fault held up is counted.
finish() {
	await_traffic
	load_stop
}

# row INITIATOR LOAD FLOOR CALM STALL REPLAYS GOAL: for the table.
row() {
	local IFS=$'\t'

	echo "$*"
}
