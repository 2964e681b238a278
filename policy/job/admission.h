/* Which group a job belongs to, and whether its owner may be there. */
#pragma once

#include "policy/job/limits.h"

typedef struct Request {
	Owner owner;
	/* At most one of the two. With neither the job is in no group. */
	const char *group;            /* a bare name, which must be declared */
	const char *accounting_group; /* the name that the negotiator charges */
	bool nice;
	uint64_t wish_usec;
} Request;

typedef struct Placement {
	const Group *group; /* NULL only if a bare name is not declared */
	bool nice;
	Limits limits;
	double charge_factor;
} Placement;

/* The group that the negotiator's name stands for, as in "nice-user.Atlas.Prod.alice@domain". */
const Group *resolve_accounting_group(const Policy *policy, const char *name, bool *nice);

/* Fails with -ENOENT for an undeclared group, -EACCES for a non-member and -EAGAIN if membership
 * cannot be told now. The last two still fill in the placement. */
int admission_decide(const Policy *policy, const Request *request, UnixGroupLookup lookup,
		     Placement *placement, Error *error);

/* Whether RunUsers= lets the owner use `cgquota run`. Fails as above. */
int admission_check_run_user(const Policy *policy, const Owner *owner, UnixGroupLookup lookup,
			     Error *error);
