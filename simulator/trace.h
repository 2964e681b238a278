/* Reads the Standard Workload Format: one job a line, in 18 numeric fields. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/cleanup.h"
#include "common/error.h"

#define TRACE_LINES_MAX 10000000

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
} Trace;

/* The file may be gzipped, and "-" is standard input. */
int trace_read(const char *path, Trace **trace, Error *error);

void trace_free(Trace *trace);
DEFINE_AUTO(Trace, trace_free);
