/* The nodes that report, and which of them need looking at. */
#pragma once

#include "central/handler/call.h"
#include "protocol/wire.h"

/* A node that was last heard before this time is silent. */
static inline uint64_t nodes_silent_before_usec(const Call *call)
{
	return usec_sub(call->now_usec, 4 * REPORT_INTERVAL_USEC);
}

void nodes_note_report(const Call *call, const NodeStatus *node, uint64_t booted_usec,
		       size_t set_aside);

Handler get_nodes, post_forget;
