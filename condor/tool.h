/* Runs one of HTCondor's command-line tools. */
#pragma once

#include "common/error.h"

#define CONDOR_TOOL(name) (CONDOR_PREFIX "/bin/condor_" name)

/* Runs `argv`, without a shell, and gives its standard output, which the caller frees, even if
 * the tool fails with -EPROTO. Of the
 * environment it gets only what tells HTCondor where its configuration is, since a starter's
 * variables and descriptors hold secrets and sockets that are the starter's alone. */
int tool_run(const char *const *argv, char **output, Error *error);
