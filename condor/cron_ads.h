/* The ads that a startd cron job prints, and that the drop-in's START and WANT_HOLD read. */
#pragma once

#include <stdbool.h>
#include <systemd/sd-bus.h>

#include "common/json.h"

typedef struct Tag Tag;

/* Starts out zeroed. */
typedef struct CronAds {
	json_t *published; /* the last ad under each tag */
	Tag *tags;         /* of the slots' ads */
	size_t tag_count;
} CronAds;

typedef struct SlotNews {
	const char *slot, *job_id, *group, *hold_cause, *reason;
	uint64_t job_start, admitted_usec, runtime_limit_usec;
} SlotNews;

/* Without `agent_up` the startd holds by itself each job that passes its deadline. */
void cron_ads_publish_node(CronAds *ads, bool agent_up, bool ready);

/* The agent's answer to GetAccess, or NULL. */
void cron_ads_publish_access(CronAds *ads, const json_t *rules);

/* All the slots that need an ad now. */
void cron_ads_publish_slots(CronAds *ads, const SlotNews *list, size_t count);

/* Reads on from the list of releases in the agent's answer. NULL stands for none. */
void cron_ads_publish_releases(CronAds *ads, sd_bus_message *reply);
