// SPDX-License-Identifier: GPL-2.0-only
/*
 * How this kernel differs from Linux 6.12, which the sources are written for. The headers
 * in include/ make up for each difference. The versions are mainline's, and only for the
 * reader, since distributions backport.
 */
#include <linux/base64.h>
#include <linux/blk-mq.h>
#include <linux/device.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/net.h>
#include <linux/workqueue.h>
#include <scsi/scsi_host.h>

#include "probe.h"

const struct class_interface *interface;
const struct scsi_host_template *template;

/* Before 6.2 */
#if !__has_include("kunit/visibility.h")
PROBE(NO_KUNIT_VISIBILITY_H, true)
#endif
PROBE(NO_SCSI_TIMEOUT_ACTION, !DECLARED(scsi_timeout_action))

/* Before 6.4 */
#if !__has_include("linux/hex.h")
PROBE(NO_HEX_H, true)
#endif
PROBE(ADD_DEV_TAKES_INTERFACE, !__same_type(*interface->add_dev, int (struct device *)))

/* Before 6.5 */
#if !__has_include("linux/cleanup.h")
PROBE(NO_CLEANUP_H, true)
#endif

/* Before 6.6 */
PROBE(RESCAN_TAKES_DEVICE, __same_type(scsi_rescan_device, void (struct device *)))

/* Before 6.9 */
PROBE(NO_QUEUE_LIMITS_UPDATE, !DECLARED(queue_limits_start_update))

/* Before 6.12 */
#if !__has_include("linux/unaligned.h")
PROBE(NO_UNALIGNED_H, true)
#endif

/* From 6.13. This MODULE_INFO() gives the length of its text, which added quotes would lengthen. */
#undef MODULE_INFO
#define MODULE_INFO(tag, text) (sizeof(#tag text) - sizeof(#tag))
PROBE(NAMESPACE_IS_STRING, MODULE_IMPORT_NS("") == 0)

/* From 6.14 */
PROBE(NO_SLAVE_ALLOC, !DECLARED(slave_alloc))
PROBE(NO_SLAVE_CONFIGURE, !DECLARED(slave_configure))
PROBE(FREEZE_SAVES_MEMFLAGS, DECLARED(blk_mq_freeze_queue_nomemsave))

/* From 6.15 */
PROBE(NO_HRTIMER_INIT, !DECLARED(hrtimer_init))

/* From 6.19 */
PROBE(BASE64_HAS_VARIANTS, DECLARED(base64_variant))
PROBE(BIND_TAKES_UNSIZED, !__same_type(kernel_bind, int (struct socket *, struct sockaddr *, int)))

/* From 7.0 */
PROBE(QUEUECOMMAND_RETURNS_ENUM, !__same_type(template->queuecommand(NULL, NULL), int))

/* By 7.3 */
PROBE(SYSTEM_WQ_DEPRECATED, DECLARED(__WQ_DEPRECATED))
