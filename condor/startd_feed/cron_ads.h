/* Prints the ads of a startd cron job. The drop-in's START and WANT_HOLD read them. */
#pragma once

#include <stdbool.h>

#include "common/map.h"
#include "protocol/wire.h"

/* It starts out zeroed, except for `run`. */
typedef struct CronAds {
	uint64_t run;  /* tells this run of the program from earlier ones */
	Map published; /* char *, by tag: the last ad */
	Map held;      /* bool, by slot: its hold was published since the last withdrawal */
} CronAds;

void cron_ads_publish_node(CronAds *ads, bool agent_up, bool ready);

/* `rules` is the answer to GetAccess, or NULL. */
void cron_ads_publish_access(CronAds *ads, const json_t *rules);

void cron_ads_publish_hold(CronAds *ads, const Record *job);

/* Takes back each hold that was not published again since the last call. */
void cron_ads_withdraw_other_holds(CronAds *ads);

void cron_ads_publish_releases(CronAds *ads, const Release *releases, size_t count);
