/* The options that say which policy to read, and how large the pool is. */
#pragma once

#include "os/options.h"
#include "policy/loader/load.h"

#define POLICY_OPTION(variable)                                                                    \
	{                                                                                          \
		"policy", "FILE", "read this policy (default: " POLICY_PATH ")",                   \
			.text = (variable)                                                         \
	}
#define CORES_OPTION(variable)                                                                     \
	{                                                                                          \
		"cores", "N",                                                                      \
			"the number of cores in the pool (default: PoolCores= in the policy)",     \
			.text = (variable)                                                         \
	}

/* Returns the value of --cores, or 0 if `text` is NULL. Exits if the value is wrong. */
double parse_pool_size(const Usage *usage, const char *text);

/* Loads the policy for a pool of --cores, or else of PoolCores=. Without either the size is 0. */
int load_policy_for_pool(const Usage *usage, const char *path, const char *cores, Policy **policy,
			 double *pool_cores, Error *error);
