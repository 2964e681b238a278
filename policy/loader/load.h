/* Turns the policy files into a Policy, or says what is wrong and on which line. */
#pragma once

#include "policy/policy.h"

/* Reads `path` and then `path`.d/NAME.conf in the order of their names. */
int policy_load(const char *path, Policy **policy, Error *error);

/* Loads the valid lines of files that have mistakes, and sets Mode=observe for every group. Jobs
 * are then billed to their groups. No job is stopped, because the line that exempts it from a limit
 * may be one of the broken lines. */
Policy *policy_load_provisional(const char *path);
