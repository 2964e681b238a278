/* What central remembers of a report's sender: its boots, their names, and its spool's receipt. */
#pragma once

#include "central/call.h"
#include "central/report.h"

typedef struct Sender {
	uint64_t first_seen_usec; /* in this boot and under this name */
	uint64_t booted_usec;     /* no later than that */
	uint64_t received;        /* the last sequence of its spool that was taken without a gap */
	json_t *former_names;     /* of the report's boots: objects with "node" and "boot" */
} Sender;

void sender_clear(Sender *sender);
#define AUTO_SENDER __attribute__((cleanup(sender_clear)))

/* For a report that names its node. Reads what was stored before it, and then stores the report. */
int sender_note_report(const Call *call, const Report *report, Sender *sender, Error *error);
