/* SPDX-License-Identifier: GPL-2.0-only */
/* Which LUNs have disks. */
#ifndef MPATH_SCAN_H
#define MPATH_SCAN_H

#include <scsi/scsi_driver.h>

#include "../check/check.h"

struct mpath_scan_host {
	struct mpath_check_host check;
	struct mpath_listing *listing;	/* as the last scan left it; its work's own */
	struct list_head claims;	/* under conflict.c's mutex */
	struct delayed_work reclaim;
};

#define scan_host(ptr) container_of(ptr, struct mpath_scan_host, check.io.lun.base)

/* scan.c */
void mpath_scan_request(struct mpath_scsi_host *host);
void mpath_scan_request_keep_used(struct mpath_scsi_host *host);
bool mpath_is_scanning(struct mpath_scsi_host *host);
void mpath_scan_work(struct work_struct *work);
int mpath_scan_lun(struct mpath_scsi_host *host, u64 number);

/* conflict.c */
extern struct device_attribute mpath_conflicts_attr;
extern struct class_interface mpath_all_devices;
int mpath_claim_lun(struct scsi_device *sdev);
void mpath_unclaim_lun(struct scsi_device *sdev);
void mpath_claims_prune(struct mpath_scsi_view *view, const struct mpath_listing *listing);
void mpath_claims_reconsider(struct mpath_scsi_host *host);
void mpath_reclaim(struct work_struct *work);

/* handler.c */
int mpath_handler_init(void);
void mpath_handler_exit(void);
int mpath_handler_watch(struct mpath_scsi_view *view);
void mpath_handler_unwatch(struct mpath_scsi_view *view);
void mpath_handler_reserve(struct scsi_device *sdev);

#endif /* MPATH_SCAN_H */
