// SPDX-License-Identifier: GPL-2.0-only
/* Which target it passes for, and what the initiator then does with APM. */
#include "scripted.h"

static char alias[32];
module_param_string(alias, alias, sizeof(alias), 0644);
MODULE_PARM_DESC(alias, "a TargetAlias to declare");

static bool scst;
module_param(scst, bool, 0644);
MODULE_PARM_DESC(scst, "it answers an INQUIRY for a LUN above 255 as SCST does");

static unsigned int loaded;
module_param(loaded, uint, 0444);
MODULE_PARM_DESC(loaded, "connections so far that had an alternate path");

static unsigned int armed;
module_param(armed, uint, 0444);
MODULE_PARM_DESC(armed, "those whose QP was armed as a PDU came");

static unsigned int migrations;
module_param(migrations, uint, 0444);
MODULE_PARM_DESC(migrations, "of its QPs");

void note_qp(struct connection *conn)
{
	struct ib_qp_init_attr init_attr;
	struct ib_qp_attr attr;

	if (conn->armed || ib_query_qp(conn->id->qp, &attr, IB_QP_PATH_MIG_STATE, &init_attr) ||
	    attr.path_mig_state == IB_MIG_MIGRATED)
		return;
	loaded += !conn->loaded;
	conn->loaded = true;
	conn->armed = attr.path_mig_state == IB_MIG_ARMED;
	armed += conn->armed;
}

/* Without the mutex: softib raises one event at a time. */
void note_qp_event(struct ib_event *event, void *context)
{
	migrations += event->event == IB_EVENT_PATH_MIG;
}

/* Returns the length of what it wrote. */
size_t declare_alias(char *text)
{
	int len = strcspn(alias, "\n");

	return len ? sprintf(text, "TargetAlias=%.*s", len, alias) + 1 : 0;
}

/* Says whether it has ended the command. */
bool deny_lun(struct connection *conn, const struct pdu *pdu, struct message *response)
{
	static u8 no_lun[36] = "\177\0\6\0\40\0\0\0SCST    ";

	if (!scst || !pdu->command.lun.scsi_lun[0] || pdu->command.cdb[0] != INQUIRY ||
	    be32_to_cpu(pdu->command.data_length) != sizeof(no_lun))
		return false;
	write_to_initiator(conn, &pdu->ctrl, no_lun, sizeof(no_lun));
	end_command(conn, response);
	return true;
}
