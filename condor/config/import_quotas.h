/* How much each group can get, by the negotiator's configuration. */
#pragma once

#include "condor/config/draft.h"

/* Sets the quotas, the caps and the half-life, and the size of the pool if a fixed quota needs it.
 * Names in a note each group that gets more or less by the policy than by the configuration. */
int import_quotas(Draft *draft, Error *error);
