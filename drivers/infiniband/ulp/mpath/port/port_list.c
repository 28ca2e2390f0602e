// SPDX-License-Identifier: GPL-2.0-only
/* Lists of DEVICE[:PORT], which are kept in lasting names and shown in present ones. */
#include <kunit/visibility.h>
#include <linux/ctype.h>

#include "port.h"

#define PORT_SEPARATORS "+, "

/* Reads DEVICE[:PORT], where port 0 means any. Returns its length, or 0 if it is malformed. */
static size_t scan_port(const char *text, size_t *name_len, u32 *port)
{
	const char *p = text;

	while (isascii(*p) && (isalnum(*p) || *p == '_' || *p == '-' || *p == '.'))
		p++;
	*name_len = p - text;
	*port = 0;
	if (!*name_len || *name_len >= IB_DEVICE_NAME_MAX)
		return 0;
	if (*p == ':') {
		for (p++; isdigit(*p) && *port <= U8_MAX; p++)
			*port = *port * 10 + *p - '0';
		if (!*port || *port > U8_MAX)
			return 0;
	}
	return p - text;
}

int mpath_ports_parse(const char *text, char *ports, struct ib_mpath_why *why)
{
	size_t len = strlen(text), name_len, step;
	const char *p;
	u32 port;

	if (len && text[len - 1] == '\n')
		len--;
	if (len >= IB_MPATH_PORTS_SIZE)
		return ib_mpath_refuse(why, "ports takes at most %d characters",
				       IB_MPATH_PORTS_SIZE - 1);

	for (p = text;; p += step + 1) {
		step = scan_port(p, &name_len, &port);
		if (step && p + step == text + len)
			break;
		if (!step || !strchr(PORT_SEPARATORS, p[step]))
			return ib_mpath_refuse(why,
					       "ports takes all or NAME[:PORT]+..., not \"%*pE\"",
					       mpath_quote_len(p), p);
	}
	memcpy(ports, text, len);
	ports[len] = '\0';
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_ports_parse);

/* @ports has been through mpath_ports_parse(). */
bool mpath_ports_match(const char *ports, const char *device, u32 port)
{
	size_t name_len, step;
	u32 wanted;

	if (!strcmp(ports, "all"))
		return true;
	for (;; ports += step + 1) {
		step = scan_port(ports, &name_len, &wanted);
		if (name_len == strlen(device) && !memcmp(ports, device, name_len) &&
		    (!wanted || wanted == port))
			return true;
		if (!ports[step])
			return false;
	}
}
EXPORT_SYMBOL_IF_KUNIT(mpath_ports_match);

/*
 * Copies a list that has been through mpath_ports_parse(), with each adapter's name as
 * @respell leaves it. Returns the copy's length, or -E2BIG.
 */
ssize_t mpath_ports_respell(const char *ports, void (*respell)(char *name), char *text, size_t size)
{
	char name[IB_DEVICE_NAME_MAX];
	size_t name_len, step, len = 0;
	u32 port;

	for (; *ports; ports += step) {
		step = scan_port(ports, &name_len, &port);
		step += !!ports[step];
		strscpy(name, ports, name_len + 1);
		respell(name);
		len += snprintf(text + len, size - len, "%s%.*s", name, (int)(step - name_len),
				ports + name_len);
		if (len >= size)
			return -E2BIG;
	}
	return len;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_ports_respell);

int mpath_ports_format(const char *ports, char *page)
{
	ssize_t len = mpath_ports_respell(ports, mpath_to_present_name, page, PAGE_SIZE - 1);

	return len < 0 ? len : len + scnprintf(page + len, PAGE_SIZE - len, "\n");
}

/* Ties a setting's names to the adapters that have them now. */
int mpath_ports_bind(char *ports, struct ib_mpath_why *why)
{
	char bound[IB_MPATH_PORTS_SIZE];

	if (mpath_ports_respell(ports, mpath_to_lasting_name, bound, sizeof(bound)) < 0)
		return ib_mpath_refuse(why, "ports has no room for the GUIDs of so many adapters");
	strscpy(ports, bound, sizeof(bound));
	return 0;
}
