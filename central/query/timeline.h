/* Adds up each group's charges for each of the last UTC days, including running jobs. */
#pragma once

#include "central/handler/call.h"

#define TIMELINE_DAYS 90

typedef struct Timeline {
	uint64_t as_of_usec; /* when it was loaded, which is on its last day */
	double *core_seconds;
} Timeline;

/* The caller frees `core_seconds`, even if this fails. */
int timeline_load(const Call *call, Timeline *timeline, Error *error);

/* The core-seconds of the group's own jobs, from the first day to the last. */
static inline double *timeline_of(const Timeline *timeline, size_t group_index)
{
	return &timeline->core_seconds[group_index * TIMELINE_DAYS];
}
