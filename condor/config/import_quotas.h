/* Imports each group's quota and cap from the negotiator's configuration. */
#pragma once

#include "condor/config/draft.h"

/* Also sets the half-life, and the size of the pool if a fixed quota needs it. A note names each
 * group that gets more or less from the policy than from the configuration. */
int import_quotas(Draft *draft, Error *error);
