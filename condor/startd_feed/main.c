/* cgquota-startd-feed: a startd cron job that stays running and copies the agent's state into the
 * slot ads. It reads files and cgroups, and so needs neither the bus nor an answer from anyone. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>

#include "common/log.h"
#include "common/text.h"
#include "condor/startd_feed/outage.h"
#include "os/live_file.h"
#include "os/options.h"
#include "policy/job/hold.h"
#include "protocol/bus.h"

/* The startd acts on a hold only every five seconds. Without the agent, a poll reads every job. */
#define POLL_MSEC 250
#define OUTAGE_POLL_MSEC 1000

typedef struct Feed {
	char *slots_text; /* as last read; NULL while the agent is down */
	uint64_t access_version;
	Outage outage;
	CronAds ads;
} Feed;

static void publish_holds(Feed *feed, const json_t *holds)
{
	Error unused;
	Record job;

	for (size_t i = 0; i < json_array_size(holds); i++)
		if (fields_from_json(hold_fields, json_array_get(holds, i), &job, &unused) >= 0)
			cron_ads_publish_hold(&feed->ads, &job);
	cron_ads_withdraw_other_holds(&feed->ads);
}

static void publish_releases(Feed *feed, const json_t *list)
{
	size_t count;
	AUTO_FREE Release *releases = releases_from_json(list, &count);

	cron_ads_publish_releases(&feed->ads, releases, count);
}

static void publish_access(Feed *feed, uint64_t version)
{
	AUTO_FREE char *text = live_file_read(AGENT_ACCESS_FILE);
	AUTO_JSON json_t *rules = text ? json_loads(text, 0, NULL) : NULL;

	feed->access_version = version;
	cron_ads_publish_access(&feed->ads, rules);
}

static void publish_from_agent(Feed *feed)
{
	AUTO_JSON json_t *slots = json_loads(feed->slots_text, 0, NULL);
	uint64_t access_version = json_count_at(slots, "access_version");

	outage_end(&feed->outage);
	publish_holds(feed, json_object_get(slots, "holds"));
	publish_releases(feed, json_object_get(slots, "releases"));
	if (access_version != feed->access_version)
		publish_access(feed, access_version);
	cron_ads_publish_node(&feed->ads, true, json_is_true(json_object_get(slots, "ready")));
}

static void publish_without_agent(Feed *feed)
{
	outage_publish_holds(&feed->outage, &feed->ads);
	cron_ads_withdraw_other_holds(&feed->ads);
	cron_ads_publish_releases(&feed->ads, NULL, 0);
	cron_ads_publish_node(&feed->ads, false, false);
}

static void update_ads(Feed *feed)
{
	AUTO_FREE char *before = feed->slots_text;

	feed->slots_text = live_file_read(AGENT_SLOTS_FILE);
	if (!feed->slots_text)
		publish_without_agent(feed);
	else if (!before || !text_equal(feed->slots_text, before))
		publish_from_agent(feed);
}

static volatile sig_atomic_t must_exit;

static void on_terminate(int number)
{
	must_exit = true;
}

/* The startd's end of the pipe closes when the startd exits. */
static bool startd_is_gone(int wait_msec)
{
	return poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, wait_msec) > 0;
}

static const Usage usage = {
	.program = "cgquota-startd-feed",
	.summary = "Tell the startd of the agent's health, members and holds. "
		   "The startd runs this program as a cron job.",
};

int main(int argc, char **argv)
{
	static Feed feed;

	options_parse(&usage, argc, argv);
	log_use_journal();
	/* The startd sends this on each reconfiguration. */
	signal(SIGHUP, SIG_IGN);
	signal(SIGTERM, on_terminate);

	feed.ads.run = now_usec(CLOCK_MONOTONIC);
	do {
		update_ads(&feed);
		if (fflush(stdout) != 0)
			return EXIT_FAILURE;
	} while (!startd_is_gone(feed.slots_text ? POLL_MSEC : OUTAGE_POLL_MSEC) && !must_exit);

	/* The startd keeps the last ads, and starts this program again. */
	cron_ads_publish_node(&feed.ads, feed.slots_text != NULL, false);
	return EXIT_SUCCESS;
}
