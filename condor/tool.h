/* Runs one of HTCondor's command-line tools. */
#pragma once

#include "common/error.h"

#define CONDOR_TOOL(name) (CONDOR_PREFIX "/bin/condor_" name)

/* Runs `argv` without a shell. `*output` is its standard output, even if the tool fails (-EPROTO).
 * The caller frees it. The tool inherits no descriptors, and only the variables that lead it to
 * HTCondor's configuration. */
int tool_run(const char *const *argv, char **output, Error *error);
