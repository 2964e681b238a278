/* Step 1 for a report: turns its text into a Report. This step does not use the database. */
#pragma once

#include "central/auth/peer.h"
#include "protocol/wire.h"

/* A well-formed record. */
typedef struct ReportEntry {
	size_t index; /* in the report's "records" */
	Record record;
} ReportEntry;

typedef struct Report {
	NodeStatus node;   /* its name is empty if the report has no "node" */
	SpoolStatus spool; /* its id is empty if the report has no "spool" */
	const Peer *peer;
	size_t record_count;   /* well-formed or not */
	ReportEntry **entries; /* sorted by node, boot and attempt */
	size_t count;
	json_t *refused; /* an array of objects with "index", "cause", "billed" and "record" */
} Report;

/* Call this before any thread starts. jansson has only one allocator for the whole process, so this
 * installs one that calls malloc and free everywhere but inside report_parse. */
void report_install_allocator(void);

/* Fails only if the report is wrong as a whole. A wrong record goes to `refused`. `peer` must
 * outlive the report. Clear the report even if this fails. */
int report_parse(const char *text, size_t length, const Peer *peer, Report *report, Error *error);

void report_clear(Report *report);
#define AUTO_REPORT __attribute__((cleanup(report_clear)))

/* Adds the entry to `refused`. `is_billed` says that its job is already in the totals. */
void report_refuse(Report *report, const ReportEntry *entry, const Error *cause, bool is_billed);

/* Sorts the entries again after their nodes have changed. It removes those with an empty node. */
void report_sort(Report *report);

/* Counts the entries from `first` on that have the same node as that one. */
size_t report_count_of_node(const Report *report, size_t first);
