/* Packs the running jobs of a node into one short text, which is part of the database's format.
 *
 * Every report reads and rewrites this text, and every ranking reads it for all nodes. With a line
 * of JSON for each job in its place, reports took 2.6 times and rankings 16 times the CPU
 * time (500 nodes of 100 jobs, on SQLite).
 *
 * Each job is one line: its charge, and then the record's fields in the order of record_fields.
 * A tab ends each field. A field is empty if it has the same value as in the line before. A text
 * follows a double quote. A number is in base 64, with the lowest digit first. A line from an older
 * release lacks the optional fields that were added since. */
#pragma once

#include "protocol/record.h"

/* The latest state of one attempt to run a job. */
typedef struct Attempt {
	Record record;
	/* The charge of a running job, decayed up to its last report. When the job finishes, the
	 * charge is settled: it moves to the user's row in settled_charges. */
	double unsettled_core_seconds;
} Attempt;

/* The caller frees the text. */
char *attempts_pack(Attempt *const *attempts, size_t count);

/* Reads one line into `attempt`, which must still hold the line before. Returns the rest of the
 * text, or NULL if the line is damaged. */
const char *attempt_unpack(const char *text, Attempt *attempt);
