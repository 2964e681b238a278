/* A node's report, read and checked as far as that goes without the store. */
#pragma once

#include "central/auth/peer.h"
#include "protocol/wire.h"

/* A well-formed record. */
typedef struct Entry {
	size_t place; /* its index in the report */
	Record record;
} Entry;

typedef struct Report {
	NodeStatus node;   /* without a name if the report has none */
	SpoolStatus spool; /* without an id if the report has none */
	const Peer *peer;
	size_t size;     /* in records, well-formed or not */
	Entry **entries; /* by node, boot and attempt, with a job's end last */
	size_t count;
	json_t *refused; /* an array of objects with "index", "cause", "billed" and "record" */
} Report;

/* A report that is wrong as a whole fails. `peer` must outlive it, and `body` need not. Clear it
 * whatever the result. */
int report_read(const json_t *body, const Peer *peer, Report *report, Error *error);

void report_clear(Report *report);
#define AUTO_REPORT __attribute__((cleanup(report_clear)))

/* Notes a record to be set aside. With `is_billed` its job is in the totals all the same. */
void report_refuse(Report *report, size_t place, const json_t *record, const Error *cause,
		   bool is_billed);

/* For after a change to the entries' nodes. It frees those that have none. */
void report_sort(Report *report);

/* How many entries in a row, from `first` on, are of one node. */
size_t report_count_of_node(const Report *report, size_t first);
