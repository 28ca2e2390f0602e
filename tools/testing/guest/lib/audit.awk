# SPDX-License-Identifier: GPL-2.0-only
# lab audit: is the status true? Each path of the lanes in LANES must have the route that
# ibtracert finds, in both directions, and a QP at each end with its LIDs.

function die(message) {
	print "lab: " message >"/dev/stderr"
	exit 1
}

function first_line(file,	line) {
	getline line <file
	close(file)
	return line
}

function want_route(from, to) {
	if (!((from, to) in route))
		wanted[++nr_wanted] = from " " to
	route[from, to] = ""
}

# Sets route[FROM, TO] to " GUID:IN:OUT" for each switch. The tool's lines are
# "[OUT] -> switch port {GUID}[IN]".
function trace_routes(	file, tool, i, line, hop, key) {
	file = "/run/lab/audit.lids"
	for (i = 1; i <= nr_wanted; i++)
		print wanted[i] >file
	close(file)
	tool = "exec ibtracert --ports-file " file
	for (i = 0; (tool | getline line) > 0;) {
		if (line ~ /^From /) {
			key = wanted[++i]
			sub(/ /, SUBSEP, key)
		}
		if (!match(line, /^\[([0-9]+)\] -> ([a-z]+) port \{(0x[0-9a-f]+)\}\[([0-9]+)\]/, hop))
			continue
		if (route[key] != "")
			route[key] = route[key] ":" hop[1]
		if (hop[2] == "switch")
			route[key] = route[key] " " hop[3] ":" hop[4]
	}
	if (close(tool) || i != nr_wanted)
		die("ibtracert finds no route between LIDs " wanted[i])
}

# Fills in said[FILE, KEY], with a leg in the form of a route. Says whether there is a path.
function read_path(file,	line, word) {
	while ((getline line <file) > 0) {
		split(line, word)
		if (word[1] == "there" || word[1] == "back")
			word[2] = said[file, word[1]] " " word[2] ":" word[3] ":" word[4]
		said[file, word[1]] = word[2]
	}
	close(file)
	if (!((file, "slid") in said))
		return 0
	files[file]
	want_route(said[file, "slid"], said[file, "dlid"])
	want_route(said[file, "dlid"], said[file, "slid"])
	return 1
}

function read_lanes(	dirs, count, i, state) {
	count = split(ENVIRON["LANES"], dirs)
	for (i = 1; i <= count; i++) {
		state = first_line(dirs[i] "/state")
		if (state == "closed")
			continue
		if (state != "active" || !read_path(dirs[i] "/primary"))
			die(dirs[i] " is not active")
		lanes[++nr_lanes] = dirs[i]
		read_path(dirs[i] "/alternate")
	}
	if (!nr_lanes)
		die("there is no lane")
}

function read_qps(	line, word) {
	while ((getline line <"/proc/softib/paths") > 0) {
		split(line, word)
		qps[word[1] ~ /^tgt/ ? "target" : word[1], word[3], word[4], word[5]]
	}
}

function check_leg(file, leg, from, to) {
	if (said[file, leg] != route[from, to])
		die(file ": the way " leg " is" route[from, to] ", and not" said[file, leg])
}

function check_path(file,	slid, dlid, role) {
	slid = said[file, "slid"]
	dlid = said[file, "dlid"]
	role = gensub(/.*\//, "", 1, file)
	if (!((said[file, "port"], role, slid, dlid) in qps && ("target", role, dlid, slid) in qps))
		die(file ": no two QPs have LIDs " slid " and " dlid)
	check_leg(file, "there", slid, dlid)
	check_leg(file, "back", dlid, slid)
}

BEGIN {
	read_lanes()
	read_qps()
	list_lids()
	trace_routes()
	for (file in files)
		check_path(file)
	if (ENVIRON["PORTS"] != "")
		compare_with_best()
}
