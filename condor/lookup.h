/* ClassAd records that find a job's group as the agent does. Each is one line, which the caller
 * frees. A record sees the attributes of an ad only if it is itself one of them. */
#pragma once

#include "common/json.h"
#include "policy/policy.h"

/* Expressions that give these where the lookup is evaluated. */
typedef struct JobTerms {
	const char *accounting_group;
	const char *user;
	const char *local_domain;
} JobTerms;

/* Its Allowed is whether the job's owner may use its group, by the access_rules() given. */
char *lookup_membership(const json_t *rules, const JobTerms *job);

/* For a job's ad. Its Renamed is the name that charges the job to the nice subgroup
 * of its group. A job that is in no group keeps the name it has. */
char *lookup_nice_name(const Policy *policy);
