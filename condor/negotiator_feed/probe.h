/* Has HTCondor say which claimed slots an idle job would match if they were free. */
#pragma once

#include "condor/negotiator_feed/survey.h"

typedef struct Probe {
	const Survey *survey;
	const char *folder; /* for the files that the tools read */
	json_t *hopeless;   /* by sample or user: until when not to ask again. It outlives the probe
			     */

	unsigned jobs_tried;
	unsigned misses; /* of the present waiter */
	const Want *want;
	json_t *matches; /* the set of slots for that want */
	int result;
	Error error;
} Probe;

void probe_clear(Probe *probe);

/* A FitTest whose context is a Probe. Each want costs two tools' runs, so one probe tries only so
 * many. */
Fit probe_fit(void *context, const Want *want, const Claim *claim, Claim *const *candidates,
	      size_t candidate_count);
