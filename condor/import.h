/* A policy that says what this machine's HTCondor configuration says. */
#pragma once

#include <stdio.h>

#include "common/error.h"
#include "common/json.h"

typedef struct ImportOptions {
	const char *map_file; /* NULL for the one that the configuration names, if any */
	double pool_cores;    /* 0 to ask the collector, should a fixed quota need it */
} ImportOptions;

/* Writes the policy, or on failure nothing. Appends to `notes` what it could not carry over. */
int import_policy(const ImportOptions *options, FILE *out, json_t *notes, Error *error);
