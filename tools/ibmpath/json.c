// SPDX-License-Identifier: GPL-2.0-only
/* Building JSON. Every report is made as JSON first, and a person's is rendered from that. */
#include "ibmpath.h"

json_object *add(json_object *object, const char *key, json_object *value)
{
	json_object_object_add(object, key, value);
	return value;
}

/* NULL becomes null. */
void add_text(json_object *object, const char *key, const char *text)
{
	add(object, key, text ? json_object_new_string(text) : NULL);
}

void add_flag(json_object *object, const char *key, bool flag)
{
	add(object, key, json_object_new_boolean(flag));
}

void add_integer(json_object *object, const char *key, int64_t number)
{
	add(object, key, json_object_new_int64(number));
}

json_object *append_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

void append_text(json_object *array, const char *text)
{
	json_object_array_add(array, json_object_new_string(text));
}

void append_once(json_object *array, const char *text)
{
	json_object *item;

	for_each(item, array)
		if (!strcmp(json_object_get_string(item), text))
			return;
	append_text(array, text);
}

/* The first whose field has that text, or NULL. */
json_object *find_item(json_object *array, const char *key, const char *text)
{
	json_object *item;

	for_each(item, array)
		if (text_is(item, key, text))
			return item;
	return NULL;
}

uint64_t guid_of(json_object *object, const char *key)
{
	return strtoull(text_of(object, key), NULL, 16);
}

char *joined(json_object *array, const char *separator)
{
	char *text = format("%s", "");
	json_object *item;

	for_each(item, array) {
		char *shorter = text;

		text = format("%s%s%s", text, *text ? separator : "", json_object_get_string(item));
		free(shorter);
	}
	return text;
}
