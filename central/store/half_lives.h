/* The half-lives that the pool has had. A charge decays by the one that held at each time, so a
 * change of HalfLife= acts only from then on, and alike on every charge. */
#pragma once

#include "central/handler/call.h"

typedef struct HalfLife {
	Period period;
	uint64_t usec;
} HalfLife;

typedef struct HalfLives {
	HalfLife *list; /* in order, and without a gap from 0 to the end of time */
	size_t count;
} HalfLives;

/* Makes `usec` the half-life from now on. The first one holds for all earlier time too. */
void half_lives_append(Sql *sql, uint64_t now_usec, uint64_t usec);

/* Sends the query. Before any is stored, the policy's holds. The caller frees the list. */
void half_lives_load(const Call *call, HalfLives *half_lives);

/* How many half-lives passed between the two times. */
double half_lives_between(const HalfLives *half_lives, uint64_t from_usec, uint64_t to_usec);

/* The same in SQL. */
#define HALF_LIVES_BETWEEN(from, to)                                                               \
	"(SELECT coalesce(sum(greatest(least(" to ", until_usec) - greatest(" from                 \
	", since_usec), 0) / CAST(usec AS DOUBLE PRECISION)), 0) FROM half_lives)"

/* What is left at `to_usec`, from 1 down to 0, of a charge that stood at `from_usec`. */
double half_lives_decay(const HalfLives *half_lives, uint64_t from_usec, uint64_t to_usec);

/* The same for a charge that built up evenly between the two times. */
double half_lives_decay_spread(const HalfLives *half_lives, uint64_t from_usec, uint64_t to_usec);
