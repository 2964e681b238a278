/* Sends the spool to central. */
#pragma once

#include "common/database.h"
#include "common/http.h"
#include "common/wire.h"

typedef struct Delivery {
	uint64_t set_aside; /* records that central could not use */
	uint64_t unsent;    /* still in the spool */
	Release *releases;  /* central's present orders; the caller frees them */
	size_t release_count;
} Delivery;

/* Sends all that central lacks, and blocks meanwhile. With nothing to send, or no spool, it still
 * makes contact. `delivery` is filled in on failure too. */
int uplink_deliver(sqlite3 *spool, CentralClient *central, const NodeStatus *node,
		   Delivery *delivery, Error *error);

/* How long to leave central alone after so many failures in a row. `chance` is from 0 to 1, and
 * keeps a pool's nodes from all coming back at once. */
uint64_t uplink_backoff_usec(unsigned failures, double chance);
