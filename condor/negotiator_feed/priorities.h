/* Gives the negotiator each owner's priority, under every name that the owner submits by. */
#pragma once

#include "condor/negotiator_feed/survey.h"

typedef struct Priority {
	const char *submitter;
	double real;
	double factor;
	const Party *owner; /* one of them */
} Priority;

/* One for each submitter of the aliases; the caller frees them. An owner's names share the owner's
 * weight, so that more names gain nothing. A name that owners share has the sum of theirs, so that
 * borrowing one does its user no harm. */
Priority *priorities_work_out(const Alias *aliases, size_t alias_count, size_t *count);

/* Sets those that are furthest off, for each owner in turn, and reads them back. */
int priorities_apply(const Priority *priorities, size_t count, Error *error);
