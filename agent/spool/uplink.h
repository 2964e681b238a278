/* Sends the spool to central. */
#pragma once

#include "agent/spool/boot_time.h"
#include "agent/spool/outbox.h"
#include "protocol/central_client.h"

/* It starts out zeroed, but for the client's settings. */
typedef struct Uplink {
	CentralClient central;
	sqlite3 *spool; /* NULL while there is none */
	Sequencer sequencer;
	BootTime time;
	bool is_urgent; /* the admin asks for this delivery, so nothing is put off */

	int64_t boot_by_date_usec;  /* the node's date less its uptime, at central's last answer */
	uint64_t first_answer_usec; /* monotonic, as is the next */
	uint64_t retry_at_usec;     /* for the records that central has refused */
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

/* Does a share of the spool's pruning, for after a delivery. Returns 1 if more is left. */
int uplink_prune(const Uplink *uplink, Error *error);

/* How long to leave central alone after so many failures in a row. `chance` is from 0 to 1, and
 * keeps a pool's nodes from all coming back at once. */
uint64_t uplink_backoff_usec(unsigned failures, double chance);
