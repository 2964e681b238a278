/* cgquota-startd-feed: a startd cron job that stays running and copies the agent's word into the
 * slot ads. */
#include <signal.h>
#include <stdio.h>
#include <systemd/sd-event.h>

#include "common/bus.h"
#include "common/log.h"
#include "common/options.h"
#include "common/text.h"
#include "condor/cron_ads.h"

/* The startd compares every slot with every ad that it has, at each poll and for each new ad. So a
 * job gets an ad only to be held, or once the agent has been away for longer than a restart takes.
 */
#define HAND_OVER_AFTER_USEC (5 * USEC_PER_SEC)

/* Each asks for every slot. */
#define REFRESHES_PER_SECOND 2

typedef struct Feed {
	sd_bus *bus;
	sd_event_source *refresh;
	sd_bus_message *slots;    /* the agent's last answer */
	uint64_t away_since_usec; /* 0 while the agent answers */
	bool access_known;
	CronAds ads;
} Feed;

/* Reads on from the list in the agent's last answer. */
static int read_slots(Feed *feed, bool only_holds)
{
	SlotNews news;

	int r = sd_bus_message_enter_container(feed->slots, 'a', "(" AGENT_SLOT_FIELDS ")");
	while (r > 0 && (r = sd_bus_message_read(feed->slots, "(" AGENT_SLOT_FIELDS ")", &news.slot,
						 &news.job_id, &news.job_start, &news.group,
						 &news.admitted_usec, &news.runtime_limit_usec,
						 &news.hold_cause, &news.reason)) > 0)
		if (!only_holds || news.hold_cause[0])
			cron_ads_publish_slot(&feed->ads, &news);
	return r < 0 ? r : sd_bus_message_exit_container(feed->slots);
}

static void read_releases(Feed *feed)
{
	AUTO_FREE Release *releases = NULL;
	size_t count = 0;
	Release release;
	const char *slot;

	if (sd_bus_message_enter_container(feed->slots, 'a', "(st)") > 0)
		while (sd_bus_message_read(feed->slots, "(st)", &slot, &release.claimed) > 0) {
			TEXT_COPY(release.slot, slot);
			APPEND(releases, count, release);
		}
	cron_ads_publish_releases(&feed->ads, releases, count);
}

static void refresh_at(Feed *feed, uint64_t usec)
{
	sd_event_source_set_time(feed->refresh, usec);
	sd_event_source_set_enabled(feed->refresh, SD_EVENT_ONESHOT);
}

static void publish_access(Feed *feed)
{
	AUTO_JSON json_t *rules = NULL;
	Error error;

	feed->access_known = agent_ask("GetAccess", &rules, &error, "") >= 0;
	cron_ads_publish_access(&feed->ads, rules);
}

static int follow_agent(Feed *feed)
{
	sd_bus_message *reply = NULL;
	int ready = false;
	Error error;

	int r = agent_call(&feed->bus, "ListSlots", &reply, &error, "");
	if (r < 0)
		return r;

	sd_bus_message_unref(feed->slots);
	feed->slots = reply;
	r = sd_bus_message_read(reply, "b", &ready);
	if (r >= 0)
		r = read_slots(feed, true);
	if (r < 0)
		return r;

	read_releases(feed);
	if (!feed->access_known)
		publish_access(feed);
	cron_ads_publish_node(&feed->ads, true, ready);
	feed->away_since_usec = 0;
	return 0;
}

/* Leaves the startd all that it needs to hold jobs by itself. */
static void hand_over(Feed *feed)
{
	if (feed->slots && sd_bus_message_rewind(feed->slots, true) >= 0 &&
	    sd_bus_message_skip(feed->slots, "b") >= 0)
		read_slots(feed, false);
	cron_ads_publish_node(&feed->ads, false, false);
}

static void do_without_agent(Feed *feed)
{
	uint64_t now = now_usec(CLOCK_MONOTONIC);

	if (feed->away_since_usec == 0)
		feed->away_since_usec = now;
	cron_ads_publish_releases(&feed->ads, NULL, 0);
	if (now >= feed->away_since_usec + HAND_OVER_AFTER_USEC) {
		hand_over(feed);
	} else {
		cron_ads_publish_node(&feed->ads, true, false);
		refresh_at(feed, feed->away_since_usec + HAND_OVER_AFTER_USEC);
	}
}

static int on_refresh(sd_event_source *source, uint64_t now, void *feed)
{
	if (follow_agent(feed) < 0)
		do_without_agent(feed);
	if (fflush(stdout) != 0)
		return sd_event_exit(sd_event_source_get_event(source), EXIT_FAILURE);
	return 0;
}

static int on_change(sd_bus_message *signal, void *context, sd_bus_error *unused)
{
	Feed *feed = context;

	if (!sd_bus_message_is_signal(signal, AGENT_INTERFACE, "SlotsChanged"))
		feed->access_known = false;
	refresh_at(feed, 0);
	return 0;
}

static int on_startd_gone(sd_event_source *source, int fd, uint32_t events, void *context)
{
	return sd_event_exit(sd_event_source_get_event(source), EXIT_SUCCESS);
}

static int listen_to_agent(Feed *feed, sd_event *loop)
{
	int r = sd_bus_open_system(&feed->bus);
	if (r >= 0)
		r = sd_bus_attach_event(feed->bus, loop, SD_EVENT_PRIORITY_NORMAL);
	if (r >= 0)
		r = sd_bus_set_exit_on_disconnect(feed->bus, true);
	if (r >= 0)
		r = sd_bus_match_signal(feed->bus, NULL, AGENT_BUS_NAME, AGENT_OBJECT,
					AGENT_INTERFACE, NULL, on_change, feed);
	if (r >= 0)
		r = sd_bus_add_match(
			feed->bus, NULL,
			"type='signal',sender='org.freedesktop.DBus',member='NameOwnerChanged',arg0='" AGENT_BUS_NAME
			"'",
			on_change, feed);
	if (r >= 0)
		r = sd_event_add_time(loop, &feed->refresh, CLOCK_MONOTONIC, 0, 1, on_refresh,
				      feed);
	if (r >= 0)
		r = sd_event_source_set_ratelimit(feed->refresh,
						  USEC_PER_SEC / REFRESHES_PER_SECOND, 1);
	/* After all waiting signals, so that a burst of them costs one call. */
	if (r >= 0)
		r = sd_event_source_set_priority(feed->refresh, SD_EVENT_PRIORITY_IDLE);
	return r;
}

static const Usage usage = {
	.program = "cgquota-startd-feed",
	.summary = "Tell the startd of the agent's health, members and holds. "
		   "The startd runs this program as a cron job.",
};

int main(int argc, char **argv)
{
	static Feed feed;
	sd_event *loop = NULL;

	options_parse(&usage, argc, argv);
	log_use_journal();
	/* The startd sends this on each reconfiguration. */
	signal(SIGHUP, SIG_IGN);

	int r = sd_event_default(&loop);
	if (r >= 0)
		r = sd_event_add_signal(loop, NULL, SIGTERM | SD_EVENT_SIGNAL_PROCMASK, NULL, NULL);
	if (r >= 0)
		r = listen_to_agent(&feed, loop);
	if (r >= 0) {
		/* This fails, harmlessly, when the output is a file and not the startd's pipe. */
		sd_event_add_io(loop, NULL, STDOUT_FILENO, 0, on_startd_gone, NULL);
		r = sd_event_loop(loop);
	}
	if (r < 0)
		log_errno(r, "Cannot follow cgquotad on the system bus");

	/* The startd keeps the last ads, and starts this program again. Its successor can ask
	 * an agent that is there. */
	if (feed.away_since_usec > 0 || r != 0)
		hand_over(&feed);
	else
		cron_ads_publish_node(&feed.ads, true, false);
	return r == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
