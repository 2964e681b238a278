/* ClassAd expressions that find a job's group as the agent does. Each is one line and needs
 * nothing from the configuration of the daemon that evaluates it. The caller frees them. */
#pragma once

#include "common/json.h"
#include "policy/policy.h"

/* Whether the TARGET job's owner may use its group, by the access_rules() given. `local_domain` is
 * an expression. */
char *lookup_membership(json_t *rules, const char *local_domain);

/* A record to put in a job's ad. Its Renamed is the name that charges the job to the nice subgroup
 * of its group. A job that is in no group keeps the name it has. */
char *lookup_nice_name(const Policy *policy);
