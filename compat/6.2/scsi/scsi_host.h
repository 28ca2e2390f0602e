/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IB_MPATH_COMPAT_SCSI_HOST_H
#define IB_MPATH_COMPAT_SCSI_HOST_H

#include_next <scsi/scsi_host.h>

#define scsi_timeout_action blk_eh_timer_return
#define SCSI_EH_RESET_TIMER BLK_EH_RESET_TIMER

#endif
