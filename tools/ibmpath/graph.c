// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath graph: every lane's way through the fabric, for Graphviz. */
#include <stdio.h>

#include "ibmpath.h"

/* They stay apart for the colour-blind. */
static const char *const colours[] = {
	"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
};

struct pen {
	const char *colour;
	const char *style;
	const char *label;		/* for the first edge */
	const char *from;
};

static json_object *drawn;		/* the IDs of nodes */

static bool is_single_point(json_object *group, const char *guid)
{
	json_object *point;

	for_each(point, field(group, "single_points"))
		if (text_is(point, "kind", "switch") && text_is(point, "guid", guid))
			return true;
	return false;
}

static const char *node(const char *id, const char *label, const char *attributes)
{
	if (field(drawn, id))
		return id;
	add_flag(drawn, id, true);
	putchar('\t');
	put_quoted(id);
	printf(" [label=");
	put_quoted(label);
	printf(", %s];\n", attributes);
	return id;
}

static void line_to(struct pen *pen, const char *to)
{
	putchar('\t');
	put_quoted(pen->from);
	printf(" -> ");
	put_quoted(to);
	printf(" [color=\"%s\", fontcolor=\"%s\", %s", pen->colour, pen->colour, pen->style);
	if (pen->label) {
		printf(", label=");
		put_quoted(pen->label);
	}
	puts("];");
	pen->from = to;
	pen->label = NULL;
}

/* The way back is drawn from its end, so that all edges run from host to target. */
static void draw_leg(json_object *group, json_object *path, bool back, struct pen pen)
{
	json_object *leg = field(path, back ? "back" : "there");
	const char *port = text_of(path, "port"), *endpoint = text_of(path, "endpoint");

	pen.from = node(format("port %s", port), port, "shape=ellipse");
	if (!flag_of(path, "traced"))
		line_to(&pen, node(format("unknown %s %s", port, endpoint), "route unknown",
				   "shape=plaintext"));
	for (size_t i = 0; i < length(leg); i++) {
		json_object *hop = at(leg, back ? length(leg) - 1 - i : i);
		const char *guid = text_of(hop, "guid");

		line_to(&pen, node(guid, text_of(hop, "label"), "shape=box"));
		if (is_single_point(group, guid)) {
			putchar('\t');
			put_quoted(guid);
			puts(" [style=filled, fillcolor=\"#f6d5d0\"];");
		}
	}
	line_to(&pen, node(format("endpoint %s", endpoint), endpoint, "shape=ellipse"));
}

static void draw_path(json_object *group, json_object *path, struct pen pen)
{
	if (!path)
		return;
	draw_leg(group, path, false, pen);
	if (returns_the_same_way(path))
		return;
	pen.style = format("%s, dir=back", pen.style);
	pen.label = NULL;
	draw_leg(group, path, true, pen);
}

int graph_command(const struct arguments *args)
{
	json_object *status, *group, *lane;
	size_t nr = 0;

	if (args->operands.nr > 1)
		die_usage("graph takes at most one name: a group's or a target's");
	group = args->operands.nr ? find_group(args->operands.word[0]) : NULL;
	status = group ? gather_groups(text_of(group, "id")) : gather_status();
	if (args->json) {
		render_json(status);
		return 0;
	}
	drawn = json_object_new_object();
	puts("digraph ib_mpath {\n\trankdir=LR;\n\tnode [fontname=\"sans-serif\"];\n"
	     "\tedge [fontname=\"sans-serif\", dir=none];");
	for_each(group, field(status, "groups")) {
		for_each(lane, field(group, "lanes")) {
			struct pen pen = {
				.colour = colours[nr++ % ARRAY_SIZE(colours)],
				.style = "penwidth=2.5",
				.label = format("%s %s", text_of(group, "id"), text_of(lane, "id")),
			};

			draw_path(group, field(lane, "primary"), pen);
			pen.style = "style=dashed";
			pen.label = NULL;
			draw_path(group, field(lane, "alternate"), pen);
		}
	}
	puts("}");
	return 0;
}
