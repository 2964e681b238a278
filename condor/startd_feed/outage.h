/* Which jobs must be held while the agent is away. It goes by what anyone may read on the jobs'
 * cgroups: the agent's notes and the keeper's marks. */
#pragma once

#include "condor/startd_feed/cron_ads.h"

/* Starts out zeroed. */
typedef struct Outage {
	json_t *resumed; /* by attempt: when a job that its note calls suspended was seen to run */
} Outage;

typedef void (*HoldHandler)(void *context, const Hold *hold);

void outage_find_holds(Outage *outage, HoldHandler handle, void *context);

/* For when the agent is back. */
void outage_end(Outage *outage);
