/* Makes a policy from this machine's HTCondor configuration. */
#pragma once

#include <stdio.h>

#include "common/error.h"
#include "common/json.h"

typedef struct ImportOptions {
	const char *const *map_files; /* besides the one that the configuration names, if any */
	size_t map_file_count;
	double pool_cores; /* 0 to ask the collector, if a fixed quota needs the size */
} ImportOptions;

/* Writes the policy, or on failure nothing. Appends to `notes` a line for each way in which
 * the policy differs from the configuration, or may differ. */
int import_policy(const ImportOptions *options, FILE *out, json_t *notes, Error *error);
