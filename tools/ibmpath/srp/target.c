// SPDX-License-Identifier: GPL-2.0-only
/* The options that name an SRP endpoint, to and from text. Pure. */
#include "srp.h"

static const struct {
	const char *name;
	int digits;
} keys[SRP_KEYS] = {
	[SRP_ID_EXT] = { "id_ext", 16 },
	[SRP_IOC_GUID] = { "ioc_guid", 16 },
	[SRP_DGID] = { "dgid", 32 },
	[SRP_PKEY] = { "pkey", 4 },
	[SRP_SERVICE_ID] = { "service_id", 16 },
	[SRP_CLASS] = { "io_class", 4 },
	[SRP_INITIATOR_EXT] = { "initiator_ext", 16 },
};

/* Of KEY=VALUE; SRP_KEYS if it is none of these. */
enum srp_key srp_key_of(const char *option)
{
	enum srp_key key = 0;

	while (key < SRP_KEYS && !has_key(option, keys[key].name))
		key++;
	return key;
}

/* Returns NULL, or what is wrong with the text. */
const char *srp_set(struct srp_target *target, enum srp_key key, const char *text)
{
	if (target->has[key])
		return format("%s is given twice", keys[key].name);
	target->has[key] = true;
	if (key == SRP_DGID ? parse_gid(text, &target->prefix, &target->value[key]) :
			      parse_hex(text, keys[key].digits, &target->value[key]))
		return NULL;
	return format("%s takes %s%d hex digits, not '%.48s'", keys[key].name,
		      key == SRP_DGID ? "" : "up to ", keys[key].digits, text);
}

/* The same, for an option that srp_key_of() knows. */
const char *srp_take(struct srp_target *target, const char *option)
{
	return srp_set(target, srp_key_of(option), strchr(option, '=') + 1);
}

bool srp_matches(const struct srp_target *pattern, const struct srp_target *target)
{
	for (enum srp_key key = 0; key < SRP_KEYS; key++)
		if (pattern->has[key] && pattern->value[key] != target->value[key])
			return false;
	return !pattern->has[SRP_DGID] || pattern->prefix == target->prefix;
}

char *srp_value(const struct srp_target *target, enum srp_key key)
{
	if (key == SRP_DGID)
		return format("%016jx%016jx", (uintmax_t)target->prefix,
			      (uintmax_t)target->value[key]);
	return format("%0*jx", keys[key].digits, (uintmax_t)target->value[key]);
}

/* As ibsrpdm -c prints it. */
char *srp_text(const struct srp_target *target)
{
	char *text = format("%s", "");

	for (enum srp_key key = 0; key < SRP_KEYS; key++)
		if (target->has[key])
			text = format("%s%s%s=%s", text, *text ? "," : "", keys[key].name,
				      srp_value(target, key));
	return text;
}
