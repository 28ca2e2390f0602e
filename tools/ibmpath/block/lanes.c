// SPDX-License-Identifier: GPL-2.0-only
/* The file lun_lanes of one of ib_mpath's disks. */
#include "block.h"

/* Another driver's disk has none. The reader, file_lines() or lines_if_any(), deals with errors. */
struct lun_lanes disk_lanes(const char *disk, struct words (*reader)(const char *path))
{
	struct lun_lanes lanes = {};

	for_each_word(line, reader(format("/sys/block/%s/device/lun_lanes", basename(disk)))) {
		const char *rest = text_after(line, ' ');

		*append(lanes) = (struct lun_lane){
			.id = text_before(line, " "),
			.standing = text_before(rest, " "),
			.role = text_before(text_after(rest, ' '), " "),
		};
	}
	return lanes;
}
