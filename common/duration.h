/* Reads the clocks, and parses and formats durations. All times are in microseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "common/error.h"

#define USEC_INFINITY UINT64_MAX
#define NSEC_PER_USEC UINT64_C(1000)
#define USEC_PER_MSEC UINT64_C(1000)
#define USEC_PER_SEC UINT64_C(1000000)
#define USEC_PER_MINUTE (60 * USEC_PER_SEC)
#define USEC_PER_HOUR (60 * USEC_PER_MINUTE)
#define USEC_PER_DAY (24 * USEC_PER_HOUR)

/* The longest finite duration. Sums of a few, even in nanoseconds, fit in 64 bits. */
#define DURATION_MAX_USEC (36525 * USEC_PER_DAY)

uint64_t now_usec(clockid_t clock);

static inline uint64_t usec_add(uint64_t a, uint64_t b)
{
	return a > USEC_INFINITY - b ? USEC_INFINITY : a + b;
}

static inline uint64_t usec_sub(uint64_t a, uint64_t b)
{
	if (a == USEC_INFINITY)
		return USEC_INFINITY;
	return a > b ? a - b : 0;
}

static inline double usec_to_seconds(uint64_t usec)
{
	return (double)usec / (double)USEC_PER_SEC;
}

/* Reads "90min", "1h 30min", "1.5h", "01:30:00", "2-12:00:00", "2+12:00:00", "72 * 3600" or
 * "infinity". A bare number is an error: it is seconds to HTCondor, and minutes to Slurm. */
int duration_parse(const char *text, uint64_t *usec, Error *error);

typedef struct DurationText {
	char text[64];
} DurationText;

/* Gives a text such as "1h 30min", exact to the millisecond. Use duration_format(usec).text. */
DurationText duration_format(uint64_t usec);

/* Formats seconds since 1970 as a local time, such as "2027-01-31 08:00:00". */
DurationText date_format(double seconds);
