/* A policy cut down to the groups that have jobs. The others change no grant and no order, so a
 * replay need not pay for them in every cycle. */
#pragma once

#include "policy/policy.h"

typedef struct Subset {
	/* The wanted groups and their ancestors, with the shares they had. It borrows names and
	 * settings from the whole policy, and counts no references. */
	Policy policy;
	Group *storage;

	Group **nearest; /* by index in the whole: the group's copy, or its nearest ancestor's */
	double *absent_share; /* by index here: the sum of pool_share over groups left out below */
} Subset;

/* `wanted` has an entry for each group of `whole`, by Group.index. */
Subset subset_of(const Policy *whole, const bool *wanted);
void subset_clear(Subset *subset);
