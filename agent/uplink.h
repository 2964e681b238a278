/* Sends the spool to central. */
#pragma once

#include "common/database.h"

typedef struct Delivery {
	uint64_t sent;
	uint64_t set_aside; /* of those sent, the ones that central could not use */
	uint64_t unsent;    /* still in the spool */
} Delivery;

/* Sends all that central lacks, and blocks meanwhile. With nothing to send it still makes contact.
 * `delivery` is filled in on failure too. */
int uplink_deliver(sqlite3 *spool, const char *socket_path, Delivery *delivery, Error *error);
