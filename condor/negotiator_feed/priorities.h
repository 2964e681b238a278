/* Gives the negotiator each owner's priority, under every name that the owner submits by. */
#pragma once

#include "condor/negotiator_feed/pool_state.h"

typedef struct Priority {
	const char *submitter;
	double real;
	double factor;
	const Consumer *owner; /* one of the consumers that use the name */
} Priority;

/* Returns one Priority for each submitter. The caller frees them. An owner's weight is split among
 * the owner's names, so that more names gain nothing. A name that several owners use gets the sum
 * of their parts, so that borrowing a name does its user no harm. */
Priority *priorities_compute(const SubmitterName *names, size_t name_count, size_t *count);

/* Sets the priorities that differ most from the negotiator's, and reads them back. Owners take
 * turns, so that one owner with many names cannot use up a round. */
int priorities_apply(const Priority *priorities, size_t count, Error *error);
