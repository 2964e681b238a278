/* Measures and describes how far a machine's date is from the pool's time. */
#pragma once

#include <inttypes.h>

#include "protocol/wire.h"

/* For two dates at the same moment, or two offsets from the same clock. */
static inline bool dates_agree(int64_t a_usec, int64_t b_usec)
{
	return imaxabs(a_usec - b_usec) < (int64_t)DATE_TOLERANCE_USEC;
}

/* In whole seconds, and positive for a date that is ahead. */
static inline int64_t skew_seconds(uint64_t date_usec, uint64_t pool_usec)
{
	return ((int64_t)date_usec - (int64_t)pool_usec) / (int64_t)USEC_PER_SEC;
}

/* A sentence about the date of `whose`, or an empty text if it is within the tolerance. */
Error skew_describe(const char *whose, int64_t seconds);
