/* Finds the jobs that must be held while the agent is down. It uses only what anyone may read: the
 * jobs' cgroups, and what the agent and the keeper have saved on them. */
#pragma once

#include "condor/startd_feed/cron_ads.h"

/* It starts out zeroed. */
typedef struct Outage {
	Map resumed; /* uint64_t, by attempt: when a suspended job was first seen to run again */
} Outage;

void outage_publish_holds(Outage *outage, CronAds *ads);

/* Call this when the agent is back. */
void outage_end(Outage *outage);
