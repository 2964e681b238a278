/* Decides which group a job belongs to, and whether its owner may use that group. */
#pragma once

#include "policy/job/limits.h"

typedef struct Request {
	Owner owner;
	/* At most one of these two is set. With neither, the job is in no group. */
	const char *group;            /* a bare name, which must be declared */
	const char *accounting_group; /* the name that the negotiator charges */
	bool nice;
	uint64_t requested_runtime_usec;
} Request;

typedef struct Placement {
	const Group *group; /* NULL only if a bare name is not declared */
	bool nice;
	Limits limits;
	double charge_factor;
} Placement;

/* Finds the group in a name of the negotiator's, such as "nice-user.Atlas.Prod.alice@domain". */
const Group *resolve_accounting_group(const Policy *policy, const char *name, bool *nice);

/* Fails with -ENOENT for an undeclared group, -EACCES for a non-member and -EAGAIN if membership
 * cannot be told now. The last two still fill in the placement. */
int admission_decide(const Policy *policy, const Request *request, UnixGroupLookup lookup,
		     Placement *placement, Error *error);

/* Checks that RunUsers= lets the owner use `cgquota run`. Fails with -EACCES or -EAGAIN. */
int admission_check_run_user(const Policy *policy, const Owner *owner, UnixGroupLookup lookup,
			     Error *error);
