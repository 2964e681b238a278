/* The ads that a startd cron job prints, and that the drop-in's START and WANT_HOLD read. */
#pragma once

#include <stdbool.h>

#include "protocol/wire.h"

/* Starts out zeroed, but for `run`. */
typedef struct CronAds {
	uint64_t run;      /* tells this run of the program from earlier ones */
	json_t *published; /* the last ad under each tag */
	json_t *held;      /* by slot: true if its hold was published since the last withdrawal */
} CronAds;

typedef struct Hold {
	const char *slot, *job_id;
	EndReason cause;
	const char *reason;
} Hold;

void cron_ads_publish_node(CronAds *ads, bool agent_up, bool ready);

/* The rules as GetAccess gives them, or NULL. */
void cron_ads_publish_access(CronAds *ads, const json_t *rules);

void cron_ads_publish_hold(CronAds *ads, const Hold *hold);

/* Takes back each hold that was not published again since the last call. */
void cron_ads_withdraw_other_holds(CronAds *ads);

void cron_ads_publish_releases(CronAds *ads, const Release *releases, size_t count);
