/* Sends the spool's records to central. */
#pragma once

#include "agent/spool/boot_time.h"
#include "agent/spool/outbox.h"
#include "protocol/central_client.h"

/* It starts out zeroed, except for the settings in `central`. */
typedef struct Uplink {
	CentralClient central;
	sqlite3 *spool; /* NULL while there is none */
	Sequencer sequencer;
	BootTime time;
	bool is_urgent; /* the admin asked for this delivery, so nothing is delayed */

	int64_t boot_by_date_usec;  /* the node's date minus its uptime, at the last answer */
	uint64_t first_answer_usec; /* monotonic */
	uint64_t retry_at_usec;     /* monotonic; when to resend refused records */
} Uplink;

typedef struct Delivery {
	uint64_t set_aside; /* records that central could not use, and had not refused before */
	OutboxCounts left;
	Release *releases; /* central's present orders; the caller frees them */
	size_t release_count;
} Delivery;

/* Sends all that central lacks, and blocks meanwhile. With nothing to send, or no spool, it still
 * makes contact. `delivery` is filled in on failure too. */
int uplink_deliver(Uplink *uplink, const NodeStatus *node, Delivery *delivery, Error *error);

/* Does a part of the pruning, after a delivery. Returns 1 if more is left. */
int uplink_prune(const Uplink *uplink, Error *error);

/* How long to wait after so many failures in a row. `chance` is a random number from 0 to 1, so
 * that a pool's nodes do not all retry at once. */
uint64_t uplink_backoff_usec(unsigned failures, double chance);
