/* The ads that a startd cron job prints, and that the drop-in's START and WANT_HOLD read. */
#pragma once

#include <stdbool.h>

#include "common/wire.h"

/* Starts out zeroed. */
typedef struct CronAds {
	json_t *published; /* the last ad under each tag */
} CronAds;

typedef struct SlotNews {
	const char *slot, *job_id, *group, *hold_cause, *reason;
	uint64_t job_start, admitted_usec, runtime_limit_usec;
} SlotNews;

/* Without `agent_up` the startd holds by itself each job that passes its deadline. */
void cron_ads_publish_node(CronAds *ads, bool agent_up, bool ready);

/* The agent's answer to GetAccess, or NULL. */
void cron_ads_publish_access(CronAds *ads, const json_t *rules);

void cron_ads_publish_slot(CronAds *ads, const SlotNews *news);
void cron_ads_publish_releases(CronAds *ads, const Release *releases, size_t count);
