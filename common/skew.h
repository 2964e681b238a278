/* How far a machine's date is from the pool's time. */
#pragma once

#include "common/wire.h"

/* In whole seconds, and positive for a date that is ahead. */
static inline int64_t skew_seconds(uint64_t date_usec, uint64_t pool_usec)
{
	return ((int64_t)date_usec - (int64_t)pool_usec) / (int64_t)USEC_PER_SEC;
}

/* A sentence about the date of `whose`, or an empty text if it is within the tolerance. */
Error skew_describe(const char *whose, int64_t seconds);
