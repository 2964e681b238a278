/* Which claims to let go as their jobs end. A schedd otherwise runs job after job on a claim, and
 * whoever should be next waits until it expires. */
#pragma once

#include "policy/rank/steer.h"

typedef struct Claim {
	Party *holder;
	const char *slot;
	uint64_t claimed; /* when it began, in seconds since 1970 */
	double cpus;
	double job_seconds; /* how long its present job has run */
	bool ordered;       /* its release was ordered last time */

	bool release; /* the result */
} Claim;

/* Idle jobs that are alike. */
typedef struct Want {
	Party *waiter;
	const char *sample; /* one of them, in the scheduler's terms */
	double cpus;
	double jobs;
} Want;

typedef enum Fit {
	FIT_NO,
	FIT_YES,
	FIT_NONE, /* and there is no use in asking about other claims for this want */
} Fit;

/* Whether such a job could run on the claim's slot. `candidates` are all that it may be asked
 * about, the likeliest first. */
typedef Fit (*FitTest)(void *context, const Want *want, const Claim *claim,
		       Claim *const *candidates, size_t candidate_count);

/* Picks claims of parties above their target, for waiters that are below theirs and rank better.
 * It moves the cores from one's held_cores to the other's, and sorts the wants. */
void release_choose(Claim *claims, size_t claim_count, Want *wants, size_t want_count, FitTest fits,
		    void *context);
