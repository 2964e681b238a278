/* What central remembers of a report's sender: its boots, their names, and its spool's receipt. */
#pragma once

#include "central/handler/call.h"
#include "central/ingest/parse.h"

/* Twice the longest that a node waits between tries. */
#define REPORT_PAUSE_MAX_USEC (10 * USEC_PER_MINUTE)

typedef struct Sender {
	uint64_t booted_usec;       /* or, from an agent of 0.2.0, when this boot first reported */
	uint64_t steady_since_usec; /* since when it has reported without a long pause */
	uint64_t received;    /* the last sequence of its spool that was taken without a gap */
	json_t *former_names; /* of the report's boots: objects with "node" and "boot" */
} Sender;

void sender_clear(Sender *sender);
#define AUTO_SENDER __attribute__((cleanup(sender_clear)))

/* For a report that names its node. Stores that it came, and what its receipt is now. */
int sender_note_report(const Call *call, const Report *report, Sender *sender, Error *error);
