// SPDX-License-Identifier: GPL-2.0-only
/*
 * The iSCSI transport "iser", in place of ib_iser. Its connections exist only for iscsid, and
 * nothing that iscsid does to one touches a lane. No call here waits for the network.
 */
#include <linux/cleanup.h>
#include <linux/module.h>
#include <linux/part_stat.h>
#include <linux/sched/signal.h>
#include <scsi/scsi_device.h>

#include "../session.h"
#include "dropin.h"

#define WATCH_INTERVAL HZ

static struct iscsi_transport transport;

static struct mpath_scsi_dropin dropin = {
	.tool = "iscsiadm",
	.owner = THIS_MODULE,
	.transport = &mpath_iser_transport,
	.size = sizeof(struct iser_dropin_session),
};

static struct iscsi_endpoint *ep_connect(struct Scsi_Host *shost, struct sockaddr *portal,
					 int non_blocking)
{
	struct iscsi_endpoint *ep;

	if (portal->sa_family != AF_INET && portal->sa_family != AF_INET6)
		return ERR_PTR(-EAFNOSUPPORT);
	ep = iscsi_create_endpoint(sizeof(union ib_mpath_address));
	if (!ep)
		return ERR_PTR(-ENOMEM);
	memcpy(ep->dd_data, portal, portal->sa_family == AF_INET ? sizeof(struct sockaddr_in) :
								   sizeof(struct sockaddr_in6));
	return ep;
}

static int ep_poll(struct iscsi_endpoint *ep, int timeout_ms)
{
	return 1;
}

/*
 * A session with a target's name is any iscsid's to take over. One without, as for a discovery,
 * would stay for good once its process had been killed, and pin the module.
 */
static void watch_creator(struct work_struct *work)
{
	struct iser_dropin_session *s = container_of(work, struct iser_dropin_session, watch.work);
	u32 cid;

	scoped_guard(mutex, &s->mutex) {
		if (*iser_param(s, ISCSI_PARAM_TARGET_NAME))
			return;
		cid = s->conn ? s->conn->cid : 0;
	}
	if (!pid_has_task(s->creator, PIDTYPE_TGID))
		iser_netlink_destroy(&transport, s->sid, cid);
	queue_delayed_work(iser_dropin_wq, &s->watch, WATCH_INTERVAL);
}

static void end_session(struct work_struct *work)
{
	struct iser_dropin_session *s = container_of(work, struct iser_dropin_session, end);
	struct Scsi_Host *shost = s->view->shost;

	cancel_delayed_work_sync(&s->watch);
	cancel_delayed_work_sync(&s->timer);
	flush_work(&s->join);
	cancel_work_sync(&s->respond);
	/* The host's own files show its parameters, for as long as it is there. */
	get_device(&shost->shost_gendev);
	mpath_scsi_session_free(s->view);
	iser_params_free(s);
	kvfree_sensitive(s->responder, sizeof(*s->responder));
	kvfree(s->targets.bytes);
	put_pid(s->creator);
	put_device(&shost->shost_gendev);
	/* Unloading waits for this work. */
	module_put(THIS_MODULE);
}

static struct iscsi_cls_session *create_session(struct iscsi_endpoint *ep, u16 cmds_max,
						u16 queue_depth, u32 first_cmdsn)
{
	struct mpath_scsi_view *view = mpath_scsi_session_alloc(&dropin);
	struct iser_dropin_session *s;

	if (!view)
		return NULL;
	s = iser_session_of(view->shost);
	s->view = view;
	s->creator = get_pid(task_tgid(current));
	mutex_init(&s->mutex);
	INIT_WORK(&s->join, iser_join_work);
	INIT_WORK(&s->respond, iser_respond_work);
	INIT_DELAYED_WORK(&s->watch, watch_creator);
	INIT_DELAYED_WORK(&s->timer, iser_response_timeout);
	INIT_WORK(&s->end, end_session);
	/* The class holds the module through each call. */
	__module_get(THIS_MODULE);

	view->shost->cmd_per_lun = min_not_zero(queue_depth, (u16)view->shost->cmd_per_lun);
	s->responder = kvzalloc(sizeof(*s->responder), GFP_KERNEL);
	if (!s->responder || scsi_add_host(view->shost, NULL))
		goto end;
	s->cls = iscsi_alloc_session(view->shost, &transport, 0);
	if (!s->cls)
		goto end;
	view->no_path_timeout = &s->cls->recovery_tmo;
	view->logout = &s->cls->unbind_work;
	if (!iscsi_add_session(s->cls, 0)) {
		s->sid = s->cls->sid;
		queue_delayed_work(iser_dropin_wq, &s->watch, WATCH_INTERVAL);
		return s->cls;
	}
	iscsi_free_session(s->cls);
end:
	queue_work(iser_dropin_wq, &s->end);
	return NULL;
}

static void destroy_session(struct iscsi_cls_session *cls)
{
	struct iser_dropin_session *s = iser_session_of(iscsi_session_to_shost(cls));

	WRITE_ONCE(s->view->cancelled, true);
	iscsi_remove_session(cls);
	iscsi_free_session(cls);
	queue_work(iser_dropin_wq, &s->end);
}

static struct iscsi_cls_conn *create_conn(struct iscsi_cls_session *cls, u32 cid)
{
	struct iser_dropin_session *s = iser_session_of(iscsi_session_to_shost(cls));
	struct iscsi_cls_conn *conn;

	/* The class makes one call at a time, and only those write this. */
	if (s->conn)
		return NULL;
	conn = iscsi_alloc_conn(cls, 0, cid);
	if (!conn)
		return NULL;
	if (iscsi_add_conn(conn)) {
		iscsi_put_conn(conn);
		return NULL;
	}
	guard(mutex)(&s->mutex);
	s->conn = conn;
	return conn;
}

static void destroy_conn(struct iscsi_cls_conn *conn)
{
	struct iser_dropin_session *s = iser_session_of_conn(conn);

	scoped_guard(mutex, &s->mutex) {
		s->awaited = false;
		s->due = false;
		s->conn = NULL;
	}
	iscsi_remove_conn(conn);
	iscsi_put_conn(conn);
}

static int bind_conn(struct iscsi_cls_session *cls, struct iscsi_cls_conn *conn, u64 handle,
		     int is_leading)
{
	struct iser_dropin_session *s = iser_session_of_conn(conn);
	struct iscsi_endpoint *ep = iscsi_lookup_endpoint(handle);
	const union ib_mpath_address *portal;

	if (!ep)
		return -EINVAL;
	portal = ep->dd_data;
	scoped_guard(mutex, &s->mutex)
		s->portal = *portal;
	iscsi_put_endpoint(ep);
	return 0;
}

static void unbind_conn(struct iscsi_cls_conn *conn, bool is_active)
{
	struct iser_dropin_session *s = iser_session_of_conn(conn);

	guard(mutex)(&s->mutex);
	s->awaited = false;
	s->due = false;
}

static void stop_conn(struct iscsi_cls_conn *conn, int flag)
{
	unbind_conn(conn, true);
}

static int start_conn(struct iscsi_cls_conn *conn)
{
	struct iser_dropin_session *s = iser_session_of_conn(conn);
	bool first;

	scoped_guard(mutex, &s->mutex) {
		if (!s->joined)
			return -ENOTCONN;
		/* It has no group, so its host must never be scanned. */
		if (s->responder->discovery)
			return 0;
		first = !s->started;
		s->started = true;
	}
	if (!first)
		return 0;
	iscsi_unblock_session(s->cls);
	/* Another iscsid takes the first login for a later one, and will not scan. */
	if (task_tgid(current) != s->creator)
		queue_work(s->cls->workq, &s->cls->scan_work);
	return 0;
}

/* Whoever has a disk's lock may be waiting for the network. It keeps the gendisk. */
static void count_disk(struct scsi_device *sdev, struct iscsi_stats *stats)
{
	struct gendisk *disk;

	stats->scsicmd_pdus += atomic_read(&sdev->iorequest_cnt);
	stats->scsirsp_pdus += atomic_read(&sdev->iodone_cnt);
	if (!device_trylock(&sdev->sdev_gendev))
		return;
	disk = sdev->sdev_gendev.driver ? sdev->request_queue->disk : NULL;
	if (disk) {
		stats->txdata_octets += (u64)part_stat_read(disk->part0, sectors[STAT_WRITE]) * 512;
		stats->rxdata_octets += (u64)part_stat_read(disk->part0, sectors[STAT_READ]) * 512;
	}
	device_unlock(&sdev->sdev_gendev);
}

/* Lanes are shared, so this goes by the session's disks, and the I/O path need count nothing. */
static void get_stats(struct iscsi_cls_conn *conn, struct iscsi_stats *stats)
{
	struct scsi_device *sdev;

	shost_for_each_device(sdev, iser_session_of_conn(conn)->view->shost)
		count_disk(sdev, stats);
}

/* iscsid sets this for each disk after a scan, by default to a depth for one connection. */
static int change_queue_depth(struct scsi_device *sdev, int depth)
{
	struct iser_dropin_session *s = iser_session_of(sdev->host);
	int most = sdev->host->hostt->cmd_per_lun;

	if (depth < most && !READ_ONCE(s->told_of_depth)) {
		WRITE_ONCE(s->told_of_depth, true);
		sdev_printk(KERN_NOTICE, sdev, "a queue depth of %d is for all lanes together: raise node.session.queue_depth to %d to fill them\n",
			    depth, most);
	}
	return scsi_change_queue_depth(sdev, depth);
}

static struct iscsi_transport transport = {
	.owner = THIS_MODULE,
	.name = "iser",
	.caps = CAP_RECOVERY_L0 | CAP_MULTI_R2T | CAP_TEXT_NEGO | CAP_DATA_PATH_OFFLOAD,
	.ep_connect = ep_connect,
	.ep_poll = ep_poll,
	.ep_disconnect = iscsi_destroy_endpoint,
	.create_session = create_session,
	.destroy_session = destroy_session,
	.create_conn = create_conn,
	.destroy_conn = destroy_conn,
	.bind_conn = bind_conn,
	.unbind_conn = unbind_conn,
	.start_conn = start_conn,
	.stop_conn = stop_conn,
	.send_pdu = iser_take_pdu,
	.get_stats = get_stats,
	.attr_is_visible = iser_param_mode,
	.set_param = iser_set_param,
	.set_host_param = iser_set_host_param,
	.get_session_param = iser_get_session_param,
	.get_conn_param = iser_get_conn_param,
	.get_host_param = iser_get_host_param,
	.get_ep_param = iser_get_ep_param,
};

static const struct attribute_group *host_groups[] = { &mpath_scsi_view_attrs, NULL };

static int __init mpath_iser_dropin_init(void)
{
	iser_dropin_wq = alloc_workqueue("ib_mpath_iscsi", WQ_UNBOUND, 0);
	if (!iser_dropin_wq)
		return -ENOMEM;
	mpath_scsi_dropin_init(&dropin);
	dropin.template.proc_name = "iscsi_iser";
	dropin.template.shost_groups = host_groups;
	dropin.template.change_queue_depth = change_queue_depth;
	dropin.class = iscsi_register_transport(&transport);
	if (dropin.class)
		return 0;
	destroy_workqueue(iser_dropin_wq);
	/* ib_iser has the name. modprobe would take EEXIST for success. */
	return -EBUSY;
}

static void __exit mpath_iser_dropin_exit(void)
{
	destroy_workqueue(iser_dropin_wq);
	iscsi_unregister_transport(&transport);
}

module_init(mpath_iser_dropin_init);
module_exit(mpath_iser_dropin_exit);
MODULE_DESCRIPTION("ib_iser's interface for ib_mpath_iser");
MODULE_LICENSE("GPL");
