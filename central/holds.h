/* The jobs that were stopped or refused, or would have been outside Mode=observe. */
#pragma once

#include "central/call.h"

/* The newest 10,000 as "rows", newest first. Each has a "cause", and "observed" if the job was
 * left to run. */
Handler get_holds;

/* "rows" of "cause", "observed", "last_hour" and "last_day". */
Handler get_hold_counts;
