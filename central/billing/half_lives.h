/* Stores the history of HalfLife=, and decays charges by it. A charge decays by the half-life that
 * was in force at each moment. So a change acts only from then on, and equally on all charges. */
#pragma once

#include "central/sql/sql.h"
#include "policy/policy.h"
#include "protocol/wire.h"

typedef struct HalfLife {
	Period period;
	uint64_t usec;
} HalfLife;

typedef struct HalfLives {
	HalfLife *list; /* in order, and without a gap from 0 to the end of time */
	size_t count;
} HalfLives;

/* Makes `usec` the half-life from now on. The very first one also applies to all earlier time. */
void half_lives_append(Sql *sql, uint64_t now_usec, uint64_t usec);

/* Sends the query without waiting. If no half-life is stored yet, the list has the policy's. The
 * caller frees the list. */
void half_lives_load(Sql *sql, const Policy *policy, HalfLives *half_lives);

/* How many half-lives passed between the two times. */
double half_lives_between(const HalfLives *half_lives, uint64_t from_usec, uint64_t to_usec);

/* The same in SQL. */
#define HALF_LIVES_BETWEEN(from, to)                                                               \
	"(SELECT coalesce(sum(greatest(least(" to ", until_usec) - greatest(" from                 \
	", since_usec), 0) / CAST(usec AS DOUBLE PRECISION)), 0) FROM half_lives)"

/* The fraction of a charge at `from_usec` that is left at `to_usec`. */
double half_lives_decay(const HalfLives *half_lives, uint64_t from_usec, uint64_t to_usec);

/* The same for a charge that built up evenly between the two times. */
double half_lives_decay_spread(const HalfLives *half_lives, uint64_t from_usec, uint64_t to_usec);
