/* Writes the policy as HTCondor's configuration. */
#pragma once

#include <stdio.h>

#include "policy/job/access.h"

/* HTCondor has no setting for the size of the pool. This one carries it to the importer. */
#define POOL_CORES_KNOB "CGQUOTA_POOL_CORES"

int export_negotiator(const Policy *policy, FILE *out, Error *error);
int export_schedd(const Policy *policy, UnixGroupLister lister, FILE *out, Error *error);
