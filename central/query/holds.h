/* The finished jobs that were stopped or refused, or would have been outside Mode=observe. */
#pragma once

#include "central/handler/call.h"

/* The condition of the index held_records. SQLite uses that only for these very words. */
#define WAS_STOPPED "end_reason NOT IN ('exited', 'lost')"
#define IS_HOLD "(" WAS_STOPPED " OR observed IS NOT NULL)"

/* The newest 10,000 as "rows", newest first. Each has a "cause", and "observed" if the job was
 * left to run. */
Handler get_holds;

/* "rows" of "cause", "observed", "last_hour" and "last_day". */
Handler get_hold_counts;
