// SPDX-License-Identifier: GPL-2.0-only
/* A group that can change nothing, so that it may be tried on a disk that is in use. */
#include "io.h"

#define WP_BIT 0x80

/* Says whether the command must not be sent, and gives it its sense data if so. */
bool mpath_readonly_refuses(struct scsi_cmnd *scmd)
{
	const u8 *cdb = scmd->cmnd;

	/* With a WWID, multipathd would add the disk to the map in use, and make that read-only. */
	if (cdb[0] == INQUIRY && cdb[1] & 1 && (cdb[2] == 0x80 || cdb[2] == 0x83))
		scsi_build_sense(scmd, 0, ILLEGAL_REQUEST, 0x24, 0);
	else if (!mpath_only_reads(cdb, mpath_is_disk(scmd->device)))
		scsi_build_sense(scmd, 0, DATA_PROTECT, 0x27, 0);
	else
		return false;
	return true;
}

/* Shows the disk as write-protected, in the answer to a MODE SENSE. */
void mpath_readonly_show(struct scsi_cmnd *scmd)
{
	unsigned int at = scmd->cmnd[0] == MODE_SENSE ? 2 : 3;
	u8 header[4];

	if ((scmd->cmnd[0] != MODE_SENSE && scmd->cmnd[0] != MODE_SENSE_10) || scmd->result ||
	    scsi_sg_copy_to_buffer(scmd, header, at + 1) != at + 1)
		return;
	header[at] |= WP_BIT;
	scsi_sg_copy_from_buffer(scmd, header, at + 1);
}
