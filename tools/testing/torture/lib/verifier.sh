# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# Steers torture-load, and the file system under it.

mounted='' asked=''

# At equal priority its threads starve the script on a slow guest.
start_verifier() {
	coproc verifier { exec nice -n 19 torture-load "$seed" $((ext4_mib << 20)) "$think_ms"; }
	# The shell closes its own descriptors as soon as the program ends.
	exec {from_verifier}<&"${verifier[0]}" {to_verifier}>&"${verifier[1]}"
	trap : PIPE
}

ask() {
	await_answer
	asked=$*
	echo "$asked" >&"$to_verifier" || die "the verifier found a fault"
}

# answered MS: sets the verifier's totals, if it answers within that time.
answered() {
	local seconds word status=0

	[[ $asked ]] || return 0
	printf -v seconds %d.%03d $(($1 / 1000)) $(($1 % 1000))
	# One character, since a timeout in mid-line would lose what was read.
	read -rt "$seconds" -n 1 -u "$from_verifier" word || status=$?
	((status <= 128)) || [[ $word ]] || return 1
	[[ $word == o ]] || die "the verifier found a fault"
	read -ru "$from_verifier" _ writes failed_writes files verified_bytes
	asked=''
}

await_answer() {
	answered $((WAIT_LIMIT * 1000)) || die "I/O hangs: no answer to '$asked' in $WAIT_LIMIT s"
}

tell() {
	ask "$@"
	await_answer
}

make_ext4() {
	mke2fs -q -t ext4 -b 4096 -O has_journal -E nodiscard,lazy_itable_init=0 -F "$backing" "${ext4_mib}M"
}

start_files() {
	mount -t ext4 -o errors=remount-ro "$disk" /mnt
	mounted=1
	tell start-files /mnt
}

stop_files() {
	tell stop-files
	umount /mnt
	mounted=''
}

# On the target's own disk, with the initiator gone.
check_ext4() {
	local report

	report=$(e2fsck -fn "$backing" 2>&1) || die "ext4 is damaged: $report"
	mount -t ext4 -o ro "$backing" /mnt
	tell check-files /mnt
	umount /mnt
}
