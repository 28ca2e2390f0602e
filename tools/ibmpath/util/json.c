// SPDX-License-Identifier: GPL-2.0-only
/* Building JSON. */
#include "json.h"

json_object *add(json_object *object, const char *key, json_object *value)
{
	json_object_object_add(object, key, value);
	return value;
}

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

json_object *add_array(json_object *object, const char *key)
{
	return add(object, key, json_object_new_array());
}

void add_optional(json_object *object, const char *key, const char *text)
{
	if (text)
		add_text(object, key, text);
}

void add_texts(json_object *object, const char *key, struct words texts)
{
	json_object *array = add_array(object, key);

	for_each_word(text, texts)
		json_object_array_add(array, json_object_new_string(text));
}

void print_json(json_object *object)
{
	puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY |
							    JSON_C_TO_STRING_SPACED |
							    JSON_C_TO_STRING_NOSLASHESCAPE));
}
