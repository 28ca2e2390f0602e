// SPDX-License-Identifier: GPL-2.0-only
/*
 * CM messages about a dead lane. ib_cm would send them down that lane's own path;
 * these take a live one. A Linux host finds the connection by its two IDs,
 * whichever of its ports they arrive on. Any may be lost, so callers repeat them.
 */
#include <rdma/ib_mad.h>
#include <rdma/ibta_vol1_c12.h>

#include "mpath.h"

#define CM_CLASS_VERSION 2

static struct ib_mad_send_buf *compose(struct mpath_port *port, struct sa_path_rec *record,
				       __be16 attribute)
{
	struct ib_mad_send_buf *msg = mpath_port_path_mad(port, port->cm_agent, record,
							  IB_MGMT_CLASS_CM);
	struct ib_mad_hdr *hdr;

	if (IS_ERR(msg))
		return NULL;
	hdr = msg->mad;
	hdr->class_version = CM_CLASS_VERSION;
	hdr->method = IB_MGMT_METHOD_SEND;
	hdr->attr_id = attribute;
	return msg;
}

static void post(struct ib_mad_send_buf *msg)
{
	if (ib_post_send_mad(msg, NULL))
		mpath_port_free_mad(msg);
}

static void send_dreq(struct mpath_port *port, struct sa_path_rec *record, __be32 from, __be32 to,
		      u32 qpn, __be64 tid)
{
	struct ib_mad_send_buf *msg = compose(port, record, CM_DREQ_ATTR_ID);
	struct cm_dreq_msg *dreq;

	if (!msg)
		return;
	dreq = msg->mad;
	dreq->hdr.tid = tid ?: dreq->hdr.tid;
	IBA_SET(CM_DREQ_LOCAL_COMM_ID, dreq, be32_to_cpu(from));
	IBA_SET(CM_DREQ_REMOTE_COMM_ID, dreq, be32_to_cpu(to));
	IBA_SET(CM_DREQ_REMOTE_QPN_EECN, dreq, qpn);
	post(msg);
}

/* For a target that is disconnecting too. If two DREQs cross, ib_srpt waits for this for ever. */
static void send_drep(const struct mpath_connection *conn, struct mpath_path *path)
{
	struct ib_mad_send_buf *msg = compose(path->pair->port, &path->record, CM_DREP_ATTR_ID);
	struct cm_drep_msg *drep;

	if (!msg)
		return;
	drep = msg->mad;
	IBA_SET(CM_DREP_LOCAL_COMM_ID, drep, be32_to_cpu(conn->local_id));
	IBA_SET(CM_DREP_REMOTE_COMM_ID, drep, be32_to_cpu(conn->remote_id));
	post(msg);
}

/* The ordinary way to end a connection, for any target. */
void mpath_cm_disconnect(const struct mpath_connection *conn, struct mpath_path *path)
{
	send_drep(conn, path);
	send_dreq(path->pair->port, &path->record, conn->local_id, conn->remote_id,
		  conn->remote_qpn, 0);
}

/* Ends it with a REJ, which unlike a DREQ draws no DREP. */
void mpath_cm_dismiss(const struct mpath_connection *conn, struct mpath_path *path)
{
	struct ib_mad_send_buf *msg;
	struct cm_rej_msg *rej;

	send_drep(conn, path);
	msg = compose(path->pair->port, &path->record, CM_REJ_ATTR_ID);
	if (!msg)
		return;
	rej = msg->mad;
	IBA_SET(CM_REJ_LOCAL_COMM_ID, rej, be32_to_cpu(conn->local_id));
	IBA_SET(CM_REJ_REMOTE_COMM_ID, rej, be32_to_cpu(conn->remote_id));
	IBA_SET(CM_REJ_MESSAGE_REJECTED, rej, 2);	/* neither a REQ nor a REP */
	IBA_SET(CM_REJ_REASON, rej, IB_CM_REJ_STALE_CONN);
	post(msg);
}

/* A DREQ for the wrong QP: ignored while the target knows the IDs, and answered after. */
void mpath_cm_poll(const struct mpath_connection *conn, struct mpath_path *path, __be64 tid)
{
	send_dreq(path->pair->port, &path->record, conn->local_id, conn->remote_id,
		  conn->remote_qpn ^ 1, tid);
}

/* A DREQ to ourselves, as if from the target. Until we answer it, the cm_id takes a DREP. */
void mpath_cm_knock(const struct mpath_connection *conn, struct mpath_path *path)
{
	struct sa_path_rec loop = path->record;

	loop.dgid = loop.sgid;
	loop.ib.dlid = loop.ib.slid;
	send_dreq(path->pair->port, &loop, conn->remote_id, conn->local_id, conn->local_qpn,
		  conn->knock_tid);
}

/* Of a DREQ or a DREP. The event's private data is the end of the MAD as it arrived. */
__be64 mpath_cm_tid(const struct ib_cm_event *event)
{
	size_t tail = event->event == IB_CM_DREQ_RECEIVED ? IB_CM_DREQ_PRIVATE_DATA_SIZE :
							    IB_CM_DREP_PRIVATE_DATA_SIZE;
	const struct ib_mad *mad = event->private_data + tail - sizeof(*mad);

	return mad->mad_hdr.tid;
}
