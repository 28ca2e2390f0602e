/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMPATH_H
#define IBMPATH_H

#include <json-c/json.h>

#define CLASS_DIR "/sys/class/ib_mpath"

/* gather.c: the status of every group, as --json prints it. NULL, with errno, on failure. */
json_object *gather_status(void);

/* remedy.c: what to do about a note of the kernel's, or a single point of failure. */
const char *remedy_for(const char *code);

/* render.c: the same status, for a person. */
void render_status(json_object *status);

static inline json_object *field(json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static inline const char *text_of(json_object *object, const char *key)
{
	return json_object_get_string(field(object, key)) ?: "?";
}

#endif /* IBMPATH_H */
