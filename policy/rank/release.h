/* Chooses the claims to release when their jobs end. A schedd otherwise runs job after job on a
 * claim, and a user of better rank waits until the claim expires. */
#pragma once

#include "policy/rank/targets.h"

typedef struct Claim {
	Consumer *holder;
	const char *slot;
	uint64_t claimed; /* when it began, in seconds since 1970 */
	double cpus;
	double job_seconds; /* how long its present job has run */
	bool ordered;       /* the last round ordered its release */

	bool release; /* the result */
} Claim;

/* Idle jobs that have the same requirements. */
typedef struct IdleJobs {
	Consumer *owner;
	const char *sample; /* a constraint that selects one of the jobs */
	double cpus;
	double count;
} IdleJobs;

typedef enum Fit {
	FIT_NO,
	FIT_YES,
	FIT_NONE, /* these jobs fit no claim at all */
} Fit;

/* Tells whether such a job could run on the claim's slot. `candidates` are all the claims that the
 * caller may ask about, in the order in which it asks. */
typedef Fit (*FitTest)(void *context, const IdleJobs *idle, const Claim *claim,
		       Claim *const *candidates, size_t candidate_count);

/* Takes claims from consumers that are above their target, for consumers that are below their
 * target and rank better. It updates the held_cores of both, and sorts `idle_jobs`. */
void release_choose(Claim *claims, size_t claim_count, IdleJobs *idle_jobs, size_t idle_count,
		    FitTest fits, void *context);
