/* Makes a copy of a policy that has only the groups with jobs. The other groups change no grant
 * and no order, so leaving them out only makes each cycle faster. */
#pragma once

#include "policy/policy.h"

typedef struct Subset {
	/* The wanted groups and their ancestors, with unchanged shares. Names and settings point
	 * into the whole policy. Do not call policy_unref on this copy. */
	Policy policy;
	Group *storage;

	/* By index in the whole policy: the group's copy, or its nearest ancestor's copy. */
	Group **nearest;
	/* By index in the copy: the sum of pool_share of the omitted groups below it. */
	double *omitted_share;
} Subset;

/* `wanted` has an entry for each group of `whole`, by Group.index. */
Subset subset_of(const Policy *whole, const bool *wanted);
void subset_clear(Subset *subset);
