// SPDX-License-Identifier: GPL-2.0-only
/* The subnet management agent of every node. Handlers return a MAD status. */
#include "softib.h"

#define BAD_VERSION	IB_MGMT_MAD_STATUS_BAD_VERSION
#define UNSUPPORTED	IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB
#define INVALID		IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE

#define CLIENT_REREGISTER	0x80
#define PORT_STATE_CHANGE	0x04
#define MFT_BLOCK		32
#define MLNX_EXT_PORT_INFO	cpu_to_be16(0xff90)

struct switch_info {
	__be16 lft_cap;
	__be16 random_cap;
	__be16 mft_cap;
	__be16 lft_top;
	u8 default_ports[3];
	u8 life_time_state;
} __packed;

/* Every link claims to be 4x QDR with eight VLs, whatever its rate. */
void softib_sma_init_port(struct softib_port *port)
{
	u32 caps = IB_PORT_TRAP_SUP | IB_PORT_SYS_IMAGE_GUID_SUP;

	if (!port->node->sw)
		caps |= IB_PORT_AUTO_MIGR_SUP | IB_PORT_CLIENT_REG_SUP;
	port->info = (struct ib_port_info){
		.gid_prefix = cpu_to_be64(0xfe80ULL << 48),
		.cap_mask = cpu_to_be32(port->node->sw && port->num ? 0 : caps),
		.link_width_enabled = IB_WIDTH_1X | IB_WIDTH_4X,
		.link_width_supported = IB_WIDTH_1X | IB_WIDTH_4X,
		.link_width_active = IB_WIDTH_4X,
		.linkspeed_portstate = 7 << 4,
		.portphysstate_linkdown = IB_PORT_PHYS_STATE_POLLING,
		.linkspeedactive_enabled = IB_SPEED_QDR << 4 | 7,
		.neighbormtu_mastersmsl = IB_MTU_4096 << 4,
		.vlcap_inittype = 4 << 4,
		.operationalvl_pei_peo_fpi_fpo = 4 << 4,
		.guid_cap = 1,
		.resv_resptimevalue = 16,
	};
	port->lid = 0;
	port->lmc = 0;
	memset(port->pkeys, 0, sizeof(port->pkeys));
	port->pkeys[0] = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
}

/* The port that holds the address of whatever is reached through @in. */
static struct softib_port *end_port(struct softib_port *in)
{
	return in->node->sw ? &in->node->ports[0] : in;
}

static int node_info(struct softib_port *in, struct ib_smp *smp)
{
	struct softib_node *node = in->node;

	*(struct ib_node_info *)smp->data = (struct ib_node_info){
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = node->sw ? RDMA_NODE_IB_SWITCH : RDMA_NODE_IB_CA,
		.num_ports = node->nports,
		.sys_guid = cpu_to_be64(node->sys_guid),
		.node_guid = cpu_to_be64(node->guid),
		.port_guid = cpu_to_be64(end_port(in)->guid),
		.partition_cap = cpu_to_be16(SOFTIB_PKEYS),
		.device_id = cpu_to_be16(node->device_id),
		.local_port_num = in->num,
		.vendor_id = { node->vendor_id >> 16, node->vendor_id >> 8, node->vendor_id },
	};
	return 0;
}

static void set_address(struct softib_port *port, const struct ib_port_info *new)
{
	struct ib_port_info *info = &port->info;
	u8 lmc = port->node->sw ? 0 : new->mkeyprot_resv_lmc & 7;

	if (port->lid != be16_to_cpu(new->lid) || port->lmc != lmc)
		softib_port_event(port, IB_EVENT_LID_CHANGE);
	if (info->gid_prefix != new->gid_prefix)
		softib_port_event(port, IB_EVENT_GID_CHANGE);
	if (info->sm_lid != new->sm_lid ||
	    (info->neighbormtu_mastersmsl ^ new->neighbormtu_mastersmsl) & 0xf)
		softib_port_event(port, IB_EVENT_SM_CHANGE);
	if (new->clientrereg_resv_subnetto & CLIENT_REREGISTER)
		softib_port_event(port, IB_EVENT_CLIENT_REREGISTER);

	port->lid = be16_to_cpu(new->lid);
	port->lmc = lmc;
	info->gid_prefix = new->gid_prefix;
	info->sm_lid = new->sm_lid;
	info->mkey = new->mkey;
	info->mkey_lease_period = new->mkey_lease_period;
	info->mkeyprot_resv_lmc = new->mkeyprot_resv_lmc & 0xc0;
	info->clientrereg_resv_subnetto = new->clientrereg_resv_subnetto & 0x1f;
}

static int set_port_info(struct softib_port *port, const struct ib_port_info *new)
{
	u8 state = new->linkspeed_portstate & 0xf, phys = new->portphysstate_linkdown >> 4;
	struct ib_port_info *info = &port->info;

	if (port == end_port(port)) {
		if (be16_to_cpu(new->lid) >= SOFTIB_LIDS || be16_to_cpu(new->sm_lid) >= SOFTIB_LIDS)
			return INVALID;
		set_address(port, new);
	}
	info->neighbormtu_mastersmsl = new->neighbormtu_mastersmsl;
	info->vl_high_limit = new->vl_high_limit;
	info->vlstallcnt_hoqlife = new->vlstallcnt_hoqlife;
	info->localphyerrors_overrunerrors = new->localphyerrors_overrunerrors;
	if (new->operationalvl_pei_peo_fpi_fpo >> 4)
		info->operationalvl_pei_peo_fpi_fpo = new->operationalvl_pei_peo_fpi_fpo;
	if (!port->num)
		return 0;

	if (phys == IB_PORT_PHYS_STATE_DISABLED || phys == IB_PORT_PHYS_STATE_POLLING)
		port->disabled = phys == IB_PORT_PHYS_STATE_DISABLED;
	else if (phys)
		return INVALID;

	if (phys || state == IB_PORT_DOWN)
		softib_link_retrain(port);
	else if ((state == IB_PORT_ARMED || state == IB_PORT_ACTIVE) && state == port->state + 1)
		softib_port_set_state(port, state);
	else if (state && state != port->state)
		return INVALID;
	return 0;
}

static int port_info(struct softib_port *in, struct ib_smp *smp, bool set)
{
	u32 num = be32_to_cpu(smp->attr_mod) & 0xff;
	struct softib_port *port;
	struct ib_port_info info;
	int status = 0;

	if (num > in->node->nports)
		return INVALID;
	port = num || in->node->sw ? &in->node->ports[num] : in;
	if (set) {
		memcpy(&info, smp->data, sizeof(info));
		status = set_port_info(port, &info);
	}

	info = port->info;
	info.lid = cpu_to_be16(end_port(port)->lid);
	info.local_port_num = in->num;
	info.inittypereply_mtucap = ib_mtu_int_to_enum(port->mtu);
	info.linkspeed_portstate |= port->state;
	info.portphysstate_linkdown |= softib_phys_state(port) << 4;
	info.mkeyprot_resv_lmc |= port->lmc;
	memset(smp->data, 0, sizeof(smp->data));
	memcpy(smp->data, &info, offsetofend(struct ib_port_info, link_roundtrip_latency));
	return status;
}

static int pkey_table(struct softib_port *in, struct ib_smp *smp, bool set)
{
	u32 mod = be32_to_cpu(smp->attr_mod);
	struct softib_port *port = end_port(in);

	/* One block; switches leave enforcement to the adapters. */
	if (in->node->sw ? mod : mod & 0xffff)
		return INVALID;
	if (set && memcmp(port->pkeys, smp->data, sizeof(port->pkeys))) {
		memcpy(port->pkeys, smp->data, sizeof(port->pkeys));
		softib_port_event(port, IB_EVENT_PKEY_CHANGE);
	}
	memcpy(smp->data, port->pkeys, sizeof(port->pkeys));
	return 0;
}

static int guid_info(struct softib_port *in, struct ib_smp *smp)
{
	__be64 guid = cpu_to_be64(end_port(in)->guid);

	memset(smp->data, 0, sizeof(smp->data));
	memcpy(smp->data, &guid, sizeof(guid));
	return smp->attr_mod ? INVALID : 0;
}

static int switch_info(struct softib_switch *sw, struct ib_smp *smp, bool set)
{
	struct switch_info *info = (void *)smp->data;

	if (set) {
		if (be16_to_cpu(info->lft_top) >= SOFTIB_LIDS)
			return INVALID;
		sw->lft_top = be16_to_cpu(info->lft_top);
		sw->life_time = info->life_time_state >> 3;
		if (info->life_time_state & PORT_STATE_CHANGE)
			sw->port_changed = false;
	}
	memset(smp->data, 0, sizeof(smp->data));
	info->lft_cap = cpu_to_be16(SOFTIB_LIDS);
	info->mft_cap = cpu_to_be16(SOFTIB_MLIDS);
	info->lft_top = cpu_to_be16(sw->lft_top);
	info->life_time_state = sw->life_time << 3 | (sw->port_changed ? PORT_STATE_CHANGE : 0);
	return 0;
}

static int linear_table(struct softib_switch *sw, struct ib_smp *smp, bool set)
{
	u32 block = be32_to_cpu(smp->attr_mod);

	if (block >= SOFTIB_LIDS / IB_SMP_DATA_SIZE)
		return INVALID;
	if (set)
		memcpy(&sw->lft[block * IB_SMP_DATA_SIZE], smp->data, IB_SMP_DATA_SIZE);
	else
		memcpy(smp->data, &sw->lft[block * IB_SMP_DATA_SIZE], IB_SMP_DATA_SIZE);
	return 0;
}

static int multicast_table(struct softib_switch *sw, struct ib_smp *smp, bool set)
{
	u32 mod = be32_to_cpu(smp->attr_mod), first = (mod & 0x1ff) * MFT_BLOCK, i;
	__be16 *masks = (void *)smp->data;

	if (first >= SOFTIB_MLIDS)
		return INVALID;
	for (i = 0; i < MFT_BLOCK; i++) {
		if (set)
			sw->mft[first + i][mod >> 28] = masks[i];
		else
			masks[i] = sw->mft[first + i][mod >> 28];
	}
	return 0;
}

static int attribute(struct softib_port *in, struct ib_smp *smp, bool set)
{
	struct softib_switch *sw = in->node->sw;

	if (smp->base_version != IB_MGMT_BASE_VERSION || smp->class_version != 1)
		return BAD_VERSION;
	if (!set)
		memset(smp->data, 0, sizeof(smp->data));

	switch (smp->attr_id) {
	case IB_SMP_ATTR_NODE_DESC:
		memcpy(smp->data, in->node->desc, sizeof(smp->data));
		return set ? UNSUPPORTED : 0;
	case IB_SMP_ATTR_NODE_INFO:
		return set ? UNSUPPORTED : node_info(in, smp);
	case IB_SMP_ATTR_GUID_INFO:
		return guid_info(in, smp);
	case IB_SMP_ATTR_PORT_INFO:
		return port_info(in, smp, set);
	case IB_SMP_ATTR_PKEY_TABLE:
		return pkey_table(in, smp, set);
	case IB_SMP_ATTR_SL_TO_VL_TABLE:
		/* Some routing engines insist on writing it. All SLs stay on VL 0. */
		memset(smp->data, 0, sizeof(smp->data));
		return 0;
	case MLNX_EXT_PORT_INFO:
		/* Asked of nodes with a Mellanox device ID. Zeros say: no FDR10. */
		memset(smp->data, 0, sizeof(smp->data));
		return 0;
	case IB_SMP_ATTR_SWITCH_INFO:
		return sw ? switch_info(sw, smp, set) : UNSUPPORTED;
	case IB_SMP_ATTR_LINEAR_FORWARD_TABLE:
		return sw ? linear_table(sw, smp, set) : UNSUPPORTED;
	case IB_SMP_ATTR_MCAST_FORWARD_TABLE:
		return sw ? multicast_table(sw, smp, set) : UNSUPPORTED;
	default:
		return UNSUPPORTED;
	}
}

/* Turns @smp, which arrived at @in, into its response. Returns false if it has none. */
bool softib_sma(struct softib_port *in, struct ib_smp *smp)
{
	struct softib_switch *sw = in->node->sw;

	if (smp->method == IB_MGMT_METHOD_TRAP_REPRESS && sw &&
	    be64_to_cpu(smp->tid) == sw->trap_tid)
		sw->trap_pending = false;
	if (smp->method != IB_MGMT_METHOD_GET && smp->method != IB_MGMT_METHOD_SET)
		return false;

	smp->status = cpu_to_be16(attribute(in, smp, smp->method == IB_MGMT_METHOD_SET));
	smp->method = IB_MGMT_METHOD_GET_RESP;
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		smp->status |= IB_SMP_DIRECTION;
	return true;
}
