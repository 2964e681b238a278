/* A node's report, read and checked as far as that goes without the store. */
#pragma once

#include "central/peer.h"
#include "common/wire.h"

/* A well-formed record. */
typedef struct Entry {
	size_t place; /* its index in the report */
	Record record;
} Entry;

typedef struct Report {
	NodeStatus node; /* without a name if the report has none */
	const Peer *peer;
	size_t size;     /* in records, well-formed or not */
	Entry **entries; /* by node, boot and attempt, with a job's end last */
	size_t count;
	json_t *refused; /* an array of objects with "index", "cause" and "record" */
} Report;

/* A report that is wrong as a whole fails. `peer` must outlive it, and `body` need not. Clear it
 * whatever the result. */
int report_read(const json_t *body, const Peer *peer, Report *report, Error *error);

void report_clear(Report *report);
#define AUTO_REPORT __attribute__((cleanup(report_clear)))

/* Notes a record to be set aside. */
void report_refuse(Report *report, size_t place, const json_t *record, const Error *cause);
