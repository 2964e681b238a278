/* Step 2 for a report: checks whether each record is plausible, and newer than what is stored. */
#pragma once

#include "central/ingest/parse.h"
#include "central/store/running.h"

/* What the database has of one record's attempt. */
typedef struct Lookup {
	const Record *record; /* as reported */
	NodeJobs *jobs;
	Attempt *stored; /* in `jobs`, or NULL */
	bool is_expired; /* the job is in the totals, but retention has removed its record */
} Lookup;

/* The CPU time of the jobs that one report has for one boot of a node. It starts zeroed. */
typedef struct CpuSum {
	double used_usec;
	uint64_t from_usec, to_usec; /* when it was used, as time since the boot */
	uint64_t attempt,
		attempt_usec; /* the last job and its CPU time, since it may be repeated */
	const char *boot;
} CpuSum;

/* Fills in a lookup for each of `count` entries from `first` on. It searches under the node of
 * `jobs`, whatever node the entries name. It adds the finished attempts that it finds to `jobs`. */
int check_look_up(Sql *sql, NodeJobs *jobs, const Report *report, size_t first, size_t count,
		  Lookup *lookups, Error *error);

/* Whether lookup `i` is for the same attempt as the one before it. */
bool check_is_same_attempt(const Lookup *lookups, size_t i);

/* Whether the record says more than `stored` does. */
bool check_is_newer(const Record *record, const Record *stored);

/* Returns 1 if the record should be billed, and 0 if it adds nothing. It refuses a record with
 * -EALREADY if its job is already billed, and otherwise with -EBADMSG. It may correct the record's
 * start time. */
int check_record(Record *record, const Lookup *lookup, CpuSum *sum, uint64_t now_usec,
		 Error *cause);
