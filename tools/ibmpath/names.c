// SPDX-License-Identifier: GPL-2.0-only
/* The node-name map of infiniband-diags: lines of 0xGUID "name". */
#include <ctype.h>
#include <errno.h>

#include "conf.h"
#include "ibmpath.h"

#define DEFAULT_MAP	"/etc/rdma/ib-node-name-map"
#define MAX_LABEL	128

static json_object *names;		/* by GUID, as the kernel spells it */

static bool parse_name(char *line, void *map, struct conf_error *error)
{
	char key[sizeof("0x0123456789abcdef")], *name, *end;
	unsigned long long guid;
	json_object *value;

	errno = 0;
	guid = strtoull(line, &name, 16);
	if (strncasecmp(line, "0x", 2) || errno || !isblank((unsigned char)*name))
		return conf_refuse(error, "the line does not begin with a GUID in hex and a blank");
	name += strspn(name, " \t");
	end = *name++ == '"' ? strchr(name, '"') : NULL;
	if (!end || !strchr("#", end[1 + strspn(end + 1, " \t")]))
		return conf_refuse(error, "the GUID is not followed by one name in double quotes");
	if (end == name || end - name > MAX_LABEL)
		return conf_refuse(error, "the name is empty, or longer than 128 bytes");

	snprintf(key, sizeof(key), "0x%016llx", guid);
	value = json_object_new_string(printable(name, end - name));
	if (field(map, key) && !json_object_equal(field(map, key), value))
		return conf_refuse(error, "an earlier line gives this GUID another name");
	json_object_object_add(map, key, value);
	return true;
}

/* A fault in the default map is reported, and must not keep the status from anyone. */
void names_load(const char *path)
{
	FILE *file = fopen(path ?: DEFAULT_MAP, "re");
	json_object *map = json_object_new_object();
	struct conf_error error;

	if (!file && !path && errno == ENOENT)
		return;
	if (!file)
		complain("cannot read %s: %m", path ?: DEFAULT_MAP);
	else if (!conf_read_lines(file, parse_name, map, &error))
		complain("%s:%u: %s", path ?: DEFAULT_MAP, error.line, error.text);
	else
		names = map;
	if (file)
		fclose(file);
	if (!names && path)
		exit(failure_status ?: EXIT_TROUBLE);
}

/* What to call a node. The GUID may have a port after it. */
const char *label_for(const char *guid, const char *description)
{
	char key[sizeof("0x0123456789abcdef")];

	snprintf(key, sizeof(key), "%.*s", (int)sizeof(key) - 1, guid);
	return field(names, key) ? text_of(names, key) : *description ? description : guid;
}

void add_description(json_object *object, const char *guid, const char *description)
{
	add_text(object, "description", description ?: "");
	add_text(object, "label", label_for(guid, description ?: ""));
}
