/* Asks HTCondor which claimed slots an idle job would match if they were free. */
#pragma once

#include "condor/negotiator_feed/pool_state.h"

/* Serves one round. The caller sets the first three fields. */
typedef struct Matcher {
	const PoolState *pool;
	const char *folder; /* for the files that the tools read */
	Map *skip_until;    /* a time_t by job or by user, which lasts from round to round */

	Map holders; /* a set: the users whose slots were read */
	Map slots;   /* a set: the slots that were read */
	unsigned jobs_tried;
	unsigned misses; /* how many of the present user's jobs have matched nothing */
	const IdleJobs *idle;
	Map matches; /* a set: the slots that match `idle` */
	int result;
	Error error;
} Matcher;

void matcher_clear(Matcher *matcher);

/* A FitTest whose context is a Matcher. Each kind of job costs two runs of condor_q, so a Matcher
 * tries only a limited number. */
Fit matcher_fit(void *context, const IdleJobs *idle, const Claim *claim, Claim *const *candidates,
		size_t candidate_count);
