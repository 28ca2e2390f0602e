# SPDX-License-Identifier: GPL-2.0-only
# lab audit: could the lanes be better? This tries every set of as many paths between the
# PORTS of two adapters, by ibtracert's routes, and shares no code with the product.
#
# A score has three digits for each of: the switches that all lanes cross; the squared loads
# of ports; those of switches and links; and four for what lanes share with their alternates,
# where a switch counts 16 and a link or port 1.

function list_lids(	ports, count, i, end, base, lid, near, far) {
	count = split(ENVIRON["PORTS"], ports)
	for (i = 1; i <= count; i++) {
		if (first_line(ports[i] "/state") !~ /ACTIVE/)
			continue
		end = ports[i] ~ /\/ini[0-9]+\// ? "near" : "far"
		base = strtonum(first_line(ports[i] "/lid"))
		for (lid = 2 ^ first_line(ports[i] "/lid_mask_count"); lid--;)
			port_of[end][base + lid] = base
	}
	if (!count)
		return
	for (near in port_of["near"]) {
		for (far in port_of["far"]) {
			want_route(port_of["near"][near], far)
			want_route(port_of["far"][far], near)
		}
	}
}

function add_leg(path, leg,	hops, count, i, hop, out) {
	count = split(leg, hops)
	for (i = 1; i <= count; i++) {
		split(hops[i], hop, ":")
		if (!(hop[1] in switch_bit))
			switch_bit[hop[1]] = 2 ^ nr_switches++
		switches[path] = or(switches[path] + 0, switch_bit[hop[1]])
		parts[path][hop[1]] = "switch"
		hop[2] = hop[1] ":" hop[2]
		if (i > 1)
			parts[path][out < hop[2] ? out : hop[2]] = "link"
		out = hop[1] ":" hop[3]
	}
}

function list_paths(	slid, dlid, path) {
	for (slid in port_of["near"]) {
		for (dlid in port_of["far"]) {
			path_of[slid, dlid] = path = ++nr_paths
			parts[path][port_of["near"][slid]] = "port"
			parts[path][port_of["far"][dlid]] = "port"
			add_leg(path, route[port_of["near"][slid], dlid])
			add_leg(path, route[port_of["far"][dlid], slid])
		}
	}
}

# A sum of squared loads is the sum of the overlaps of all ordered pairs of lanes.
function tabulate(a,	b, part, both) {
	least_exposure[a] = UNPROTECTED
	for (b = 1; b <= nr_paths; b++) {
		both["port"] = both["switch"] = both["link"] = 0
		for (part in parts[a])
			if (part in parts[b])
				both[parts[a][part]]++
		overlap[a][b] = both["port"] * 1e7 + (both["switch"] + both["link"]) * 1e4
		exposure[a][b] = 16 * both["switch"] + both["link"] + both["port"]
		if (2 * (both["port"] + both["switch"] + both["link"]) == \
		    length(parts[a]) + length(parts[b]))
			exposure[a][b] = UNPROTECTED
		if (exposure[a][b] < least_exposure[a])
			least_exposure[a] = exposure[a][b]
	}
}

function bits(mask) {
	return mask ? 1 + bits(and(mask, mask - 1)) : 0
}

# With lanes 1 to lane - 1 in trial.
function added_load(lane, path,	load) {
	for (load = overlap[path][path]; --lane;)
		load += 2 * overlap[trial[lane]][path]
	return load
}

function try_all(lane, path, common, so_far,	score) {
	for (; path <= nr_paths; path++) {
		trial[lane] = path
		score = so_far + added_load(lane, path) + least_exposure[path]
		if (lane < nr_lanes)
			try_all(lane + 1, path, and(common, switches[path]), score)
		else
			sets[score + 1e10 * bits(and(common, switches[path]))]++
	}
}

function chosen(file) {
	if (!((said[file, "slid"], said[file, "dlid"]) in path_of))
		die(file " is not between those adapters")
	return path_of[said[file, "slid"], said[file, "dlid"]]
}

# Sets common_to_lanes too.
function score_of_lanes(	lane, path, score, alternate) {
	common_to_lanes = 2 ^ nr_switches - 1
	for (lane = 1; lane <= nr_lanes; lane++) {
		trial[lane] = path = chosen(lanes[lane] "/primary")
		alternate = lanes[lane] "/alternate"
		score += added_load(lane, path)
		score += alternate in files ? exposure[path][chosen(alternate)] : UNPROTECTED
		common_to_lanes = and(common_to_lanes, switches[path])
	}
	return score + 1e10 * bits(common_to_lanes)
}

# Prints the paths, the lanes, the sets tried, those that are as good, and the avoidable
# switches that all the lanes cross.
function compare_with_best(	path, unavoidable, ours, score, best, tried, avoidable) {
	UNPROTECTED = 511
	list_paths()
	unavoidable = 2 ^ nr_switches - 1
	for (path = 1; path <= nr_paths; path++) {
		tabulate(path)
		unavoidable = and(unavoidable, switches[path])
	}
	best = ours = score_of_lanes()
	try_all(1, 1, 2 ^ nr_switches - 1, 0)
	for (score in sets) {
		tried += sets[score]
		if (score + 0 < best)
			best = score + 0
	}
	if (best < ours)
		die("the lanes score " ours ", and the best set " best)
	avoidable = bits(common_to_lanes) - bits(unavoidable)
	if (avoidable && nr_lanes < 4)
		die(nr_lanes " lanes are too few: all cross a switch that another path avoids")
	print nr_paths, nr_lanes, tried, sets[ours], avoidable
}
