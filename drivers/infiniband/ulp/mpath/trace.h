/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ib_mpath

#if !defined(MPATH_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MPATH_TRACE_H

#include <linux/tracepoint.h>

#include "mpath.h"

DECLARE_EVENT_CLASS(mpath_lane_change,
		    TP_PROTO(const struct mpath_lane *lane, const char *to),
		    TP_ARGS(lane, to),
		    TP_STRUCT__entry(__field(u32, group)
				     __field(u32, lane)
				     __array(char, to, 12)),
		    TP_fast_assign(__entry->group = lane->group->dev.id;
				   __entry->lane = lane->public.id;
				   strscpy(__entry->to, to, sizeof(__entry->to));),
		    TP_printk("group%u lane%u %s", __entry->group, __entry->lane, __entry->to));

DEFINE_EVENT(mpath_lane_change, mpath_lane_state,
	     TP_PROTO(const struct mpath_lane *lane, const char *to), TP_ARGS(lane, to));

DEFINE_EVENT(mpath_lane_change, mpath_lane_apm,
	     TP_PROTO(const struct mpath_lane *lane, const char *to), TP_ARGS(lane, to));

DEFINE_EVENT(mpath_lane_change, mpath_lane_probe,
	     TP_PROTO(const struct mpath_lane *lane, const char *to), TP_ARGS(lane, to));

TRACE_EVENT(mpath_lane_weight,
	    TP_PROTO(const struct mpath_lane *lane),
	    TP_ARGS(lane),
	    TP_STRUCT__entry(__field(u32, group)
			     __field(u32, lane)
			     __field(u32, weight)),
	    TP_fast_assign(__entry->group = lane->group->dev.id;
			   __entry->lane = lane->public.id;
			   __entry->weight = mpath_lane_weight(lane);),
	    TP_printk("group%u lane%u %u", __entry->group, __entry->lane, __entry->weight));

TRACE_EVENT(mpath_path_health,
	    TP_PROTO(const struct mpath_path *path, const char *to),
	    TP_ARGS(path, to),
	    TP_STRUCT__entry(__field(u32, group)
			     __field(u16, slid)
			     __field(u16, dlid)
			     __array(char, to, 8)),
	    TP_fast_assign(__entry->group = path->pair->group->dev.id;
			   __entry->slid = path->slid;
			   __entry->dlid = path->dlid;
			   strscpy(__entry->to, to, sizeof(__entry->to));),
	    TP_printk("group%u slid %u dlid %u %s", __entry->group, __entry->slid, __entry->dlid,
		      __entry->to));

#endif /* MPATH_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
