/* The handlers that only read. The API and the web page both use them. */
#pragma once

#include "central/handler/call.h"

/* Usage by group, user or node. A job counts with the part of its time that lies in the period. */
Handler get_usage;

/* A page of the records that ran in a period, in the order of their starts. */
Handler get_records;

/* The jobs that ended in a period, in whole seconds, summed by group and number of cpus. */
Handler get_summary;

/* The records that central refused and kept for the admin to look at. */
Handler get_set_aside;

/* The newest 10,000 jobs that were stopped or refused, as "rows". Each has a "cause", and is
 * "observed" if Mode=observe let it run. */
Handler get_holds;

/* The counts of those jobs, as "rows" of "cause", "observed", "last_hour" and "last_day". */
Handler get_hold_counts;

/* Each user's decayed charge in each group, and the ranking that follows from the charges. */
Handler get_charges, get_standings;

/* The nodes that report, with the state of each and of the negotiator feed. */
Handler get_nodes;

/* A node is silent if its last report came before this time. */
static inline uint64_t nodes_silent_before_usec(const Call *call)
{
	return usec_sub(call->now_usec, 4 * REPORT_INTERVAL_USEC);
}
