/* Writes ClassAd records that find a job's group as the agent does. Each is one line, which the
 * caller frees. A record sees the attributes of an ad only if it is itself an attribute of that
 * ad. */
#pragma once

#include "common/json.h"
#include "policy/policy.h"

/* ClassAd expressions for these values, in the place where the record is evaluated. */
typedef struct JobTerms {
	const char *accounting_group;
	const char *user;
	const char *local_domain;
} JobTerms;

/* The record's Allowed says whether the job's owner may use the group. access_rules makes
 * `rules`. */
char *lookup_membership(const json_t *rules, const JobTerms *job);

/* This record goes in a job's ad. Its Renamed is the name that charges the job to the nice subgroup
 * of its group. A job that is in no group keeps its name. */
char *lookup_nice_name(const Policy *policy);
