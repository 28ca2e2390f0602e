# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In the guest: what bench/run puts before every benchmark.
set -eu -o pipefail
# shellcheck source=tools/testing/guest/lib/common.sh
. /opt/test/lib/common.sh
# shellcheck source=tools/testing/guest/lib/load.sh
. /opt/test/lib/load.sh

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
