/* Reads the Standard Workload Format: one job a line, in 18 fields. The Grid Workloads Format and
 * many sites add fields after those, and name their users and groups. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/cleanup.h"
#include "common/error.h"

#define TRACE_LINES_MAX 10000000

/* A user or group that is not a number stands as this plus its index in Trace.names. */
#define TRACE_FIRST_NAME (INT64_C(1) << 32)

/* Any field but the line is -1 where the trace does not know it. */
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
	char **names;
	size_t name_count;

	size_t unreadable_count; /* lines that are neither a job nor a comment */
	Error first_unreadable;  /* with its file and line */
} Trace;

/* The file may be gzipped, and "-" is standard input. */
int trace_read(const char *path, Trace **trace, Error *error);

/* Reads the number in 17, or in G17 if `kind` is 'g'. */
bool trace_parse_id(const char *text, char kind, int64_t *id);

void trace_free(Trace *trace);
DEFINE_AUTO(Trace, trace_free);
