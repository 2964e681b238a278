/* Reads a trace in the Standard Workload Format, which has 18 fields for a job on each line.
 * It also accepts the further fields and the names of the Grid Workloads Format. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "common/map.h"

#define TRACE_LINES_MAX 10000000

/* The id of a user or group that has a name is this plus its index in Trace.names. */
#define TRACE_FIRST_NAME (INT64_C(1) << 32)

/* A value that the trace does not give is -1. */
typedef struct TraceJob {
	size_t line;
	int64_t submit_seconds;
	int64_t run_seconds;
	int64_t cores;
	int64_t status;
	int64_t user;
	int64_t group;
} TraceJob;

typedef struct Trace {
	TraceJob *jobs; /* in the order of submission; at least one */
	size_t job_count;
	Map ids;            /* from a name to its int64_t id */
	const char **names; /* the keys of `ids` */
	size_t name_count;

	size_t unreadable_count; /* lines that are neither a job nor a comment */
	Error first_unreadable;  /* with its file and line */
} Trace;

/* The file may be gzipped, and "-" is standard input. */
int trace_read(const char *path, Trace **trace, Error *error);

/* Reads an id such as "17". The letter `kind` may come before it, as in "G17". */
bool trace_parse_id(const char *text, char kind, int64_t *id);

void trace_free(Trace *trace);
DEFINE_AUTO(Trace, trace_free);
