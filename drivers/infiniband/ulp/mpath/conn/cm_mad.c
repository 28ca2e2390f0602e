// SPDX-License-Identifier: GPL-2.0-only
/*
 * CM messages about a dead lane. ib_cm would send them down that lane's own path;
 * these take a live one. A Linux host finds the connection by its two IDs,
 * whichever of its ports they arrive on. Any may be lost, so callers repeat them.
 */
#include <rdma/ib_mad.h>
#include <rdma/ibta_vol1_c12.h>

#include "cm.h"

#define CM_CLASS_VERSION 2

/* Returns NULL on failure. A DREQ, a DREP and a REJ all begin with the two IDs. */
struct ib_mad_send_buf *mpath_cm_mad(struct mpath_port *port, struct sa_path_rec *record,
				     __be16 attribute, __be32 from, __be32 to)
{
	struct ib_mad_send_buf *msg = mpath_port_path_mad(port, port->cm_agent, record,
							  IB_MGMT_CLASS_CM);
	struct cm_drep_msg *head;

	if (IS_ERR(msg))
		return NULL;
	head = msg->mad;
	head->hdr.class_version = CM_CLASS_VERSION;
	head->hdr.method = IB_MGMT_METHOD_SEND;
	head->hdr.attr_id = attribute;
	IBA_SET(CM_DREP_LOCAL_COMM_ID, head, be32_to_cpu(from));
	IBA_SET(CM_DREP_REMOTE_COMM_ID, head, be32_to_cpu(to));
	return msg;
}
EXPORT_SYMBOL_GPL(mpath_cm_mad);

void mpath_cm_post(struct ib_mad_send_buf *msg)
{
	if (ib_post_send_mad(msg, NULL))
		mpath_port_free_mad(msg);
}
EXPORT_SYMBOL_GPL(mpath_cm_post);

void mpath_cm_send_dreq(struct mpath_port *port, struct sa_path_rec *record, __be32 from, __be32 to,
			u32 qpn, __be64 tid)
{
	struct ib_mad_send_buf *msg = mpath_cm_mad(port, record, CM_DREQ_ATTR_ID, from, to);
	struct cm_dreq_msg *dreq;

	if (!msg)
		return;
	dreq = msg->mad;
	dreq->hdr.tid = tid ?: dreq->hdr.tid;
	IBA_SET(CM_DREQ_REMOTE_QPN_EECN, dreq, qpn);
	mpath_cm_post(msg);
}
EXPORT_SYMBOL_GPL(mpath_cm_send_dreq);

/* For a target that is disconnecting too. If two DREQs cross, it may wait for this for ever. */
void mpath_cm_send_drep(const struct mpath_connection *conn, struct mpath_path *path)
{
	struct ib_mad_send_buf *msg = mpath_cm_mad(path->pair->port, &path->record, CM_DREP_ATTR_ID,
						   conn->local_id, conn->remote_id);

	if (msg)
		mpath_cm_post(msg);
}
EXPORT_SYMBOL_GPL(mpath_cm_send_drep);
