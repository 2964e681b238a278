/* Stores what central knows of a report's sender: its boots, its status, and its spool's receipt.
 */
#pragma once

#include "central/handler/call.h"
#include "central/ingest/parse.h"

/* Twice the longest time that a node waits between two tries to report. */
#define REPORT_PAUSE_MAX_USEC (10 * USEC_PER_MINUTE)

/* Another name under which one of the sender's boots has reported. */
typedef struct FormerName {
	char node[NAME_SIZE];
	char boot[BOOT_ID_SIZE];
} FormerName;

typedef struct Sender {
	uint64_t booted_usec; /* for an agent of 0.2.0, the time of this boot's first report */
	uint64_t steady_since_usec; /* since when it has reported without a long pause */
	uint64_t received;          /* the receipt: no report up to this sequence is missing */
	FormerName *former_names;   /* the caller frees this */
	size_t former_name_count;
} Sender;

/* Stores that the report's boots were seen, advances the receipt, and fills in `sender`. The report
 * must name its node. */
int sender_store_boot(const Call *call, const Report *report, Sender *sender, Error *error);

/* Stores the node's row in `nodes`. `set_aside` counts the records of this report. */
void sender_store_status(const Call *call, const NodeStatus *node, const Sender *sender,
			 size_t set_aside);
