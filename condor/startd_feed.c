/* cgquota-startd-feed: a startd cron job that stays running and copies the agent's word into the
 * slot ads. The drop-in's START and WANT_HOLD read it from there. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <systemd/sd-event.h>

#include "common/bus.h"
#include "common/log.h"
#include "common/options.h"
#include "common/record.h"
#include "common/text.h"
#include "condor/classad.h"
#include "condor/lookup.h"

/* The startd cuts a cron job's lines at 64 KiB. */
#define LINE_LENGTH_MAX 60000

/* For each ad that it gets, the startd compares every slot with every ad that it has. A deadline
 * matters to it only while the agent is away, so one is sent at once only then. Short jobs need
 * no ad at all. */
#define DEADLINE_DELAY_USEC (30 * USEC_PER_SEC)
#define DEADLINE_ACCURACY_USEC (5 * USEC_PER_SEC)

/* Each asks for every slot. */
#define REFRESHES_PER_SECOND 2

/* HoldReasonSubCode, beside HoldReasonCode 21. Admins' release rules depend on these numbers. */
static const int subcodes[END_REASON_COUNT] = {
	[END_RUNTIME_LIMIT] = 7101,
	[END_CPU_LIMIT] = 7102,
	[END_KILLED] = 7103,
	[END_REFUSED] = 7104,
};

typedef struct SlotNews {
	const char *slot, *job_id, *group, *hold_cause, *reason;
	uint64_t job_start, admitted_usec, runtime_limit_usec;
} SlotNews;

typedef struct Feed {
	sd_bus *bus;
	sd_event_source *refresh;
	sd_bus_message *slots; /* the agent's last answer */
	bool access_known;
	json_t *published; /* the last ad under each tag */
} Feed;

/* Only changes are sent. */
static void publish(Feed *feed, const char *tag, const char *ad, bool tell_collector)
{
	if (text_equal(json_text_at(feed->published, tag), ad))
		return;
	json_object_set_new(feed->published, tag, json_string(ad));
	printf("%s- %s update:%s\n", ad, tag, tell_collector ? "true" : "false");
}

static void publish_node(Feed *feed, bool agent_up, bool ready)
{
	AUTO_FREE char *ad = string_format("CgquotaAgentUp = %s\nCgquotaReady = %s\n",
					   agent_up ? "true" : "false", ready ? "true" : "false");

	publish(feed, "node", ad, true);
}

/* Rules that are too long are left to the agent, which holds a non-member's job. */
static void publish_access(Feed *feed)
{
	AUTO_JSON json_t *rules = NULL;
	Error error;

	feed->access_known = agent_ask("GetAccess", &rules, &error, "") >= 0;
	/* In a match, TARGET means nothing inside a record, so it is read out here. */
	AUTO_FREE char *lookup = lookup_membership(
		rules, &(JobTerms){ "CgquotaAskedGroup", "CgquotaAskingUser", "UidDomain" });
	AUTO_FREE char *ad =
		string_format("CgquotaAskedGroup = TARGET.AccountingGroup\n"
			      "CgquotaAskingUser = TARGET.User\n"
			      "CgquotaAccess = %s\n",
			      strlen(lookup) <= LINE_LENGTH_MAX ? lookup : "undefined");
	publish(feed, "access", ad, true);
}

static int subcode_of(const char *cause)
{
	for (EndReason reason = END_EXITED; reason < END_REASON_COUNT; reason++)
		if (text_equal(end_reason_names[reason], cause))
			return subcodes[reason];
	return 0;
}

/* In whole seconds from when cgquota-starter ran, which was a little before the admission. */
static char *run_time_limit(const SlotNews *news)
{
	if (news->runtime_limit_usec == USEC_INFINITY)
		return string_copy("undefined");

	uint64_t lag_usec = usec_sub(news->admitted_usec, news->job_start * USEC_PER_SEC);
	return string_format("%" PRIu64, (news->runtime_limit_usec + lag_usec) / USEC_PER_SEC + 1);
}

/* SlotName is a prefix, which is far cheaper for the startd than a SlotMergeConstraint. The ad also
 * reaches the slot's later jobs, so it says whose it is. */
static void publish_slot(Feed *feed, const SlotNews *news)
{
	AUTO_FREE char *slot = classad_quote(news->slot);
	AUTO_FREE char *job_id = classad_quote(news->job_id);
	AUTO_FREE char *group = classad_quote(news->group);
	AUTO_FREE char *reason = classad_quote(news->reason);
	AUTO_FREE char *limit = run_time_limit(news);
	AUTO_FREE char *tag =
		string_format("of_%.*s", (int)strcspn(news->slot, "@:, "), news->slot);
	AUTO_FREE char *ad =
		string_format("SlotName = %s\n"
			      "CgquotaJobId = %s\n"
			      "CgquotaJobStart = %" PRIu64 "\n"
			      "CgquotaGroup = %s\n"
			      "CgquotaRunTimeLimit = %s\n"
			      "CgquotaHoldSubCode = %d\n"
			      "CgquotaHoldReason = %s\n",
			      slot, job_id, news->job_start, group, limit,
			      subcode_of(news->hold_cause), reason);

	publish(feed, tag, ad, false);
}

/* One list for the whole node, as in "slot1_3/1798761600 slot1_7/1798761655". */
static void publish_releases(Feed *feed, sd_bus_message *reply)
{
	AUTO_FREE char *list = NULL;
	const char *slot;
	uint64_t claimed;
	size_t size;

	FILE *text = allocated(open_memstream(&list, &size));
	if (reply && sd_bus_message_enter_container(reply, 'a', "(st)") > 0)
		while (ftell(text) < LINE_LENGTH_MAX &&
		       sd_bus_message_read(reply, "(st)", &slot, &claimed) > 0)
			fprintf(text, "%.*s/%" PRIu64 " ", (int)strcspn(slot, "@"), slot, claimed);
	fclose(text);

	AUTO_FREE char *quoted = classad_quote(list);
	AUTO_FREE char *ad = string_format("CgquotaReleases = %s\n", quoted);
	publish(feed, "releases", ad, false);
}

/* Reads on from the agent's list of slots. Lowers `*wait_usec` to when one that is kept back is
 * due. With NULL none is kept back. */
static int publish_slots(Feed *feed, uint64_t *wait_usec)
{
	uint64_t now = now_usec(CLOCK_REALTIME);
	SlotNews news;

	int r = sd_bus_message_enter_container(feed->slots, 'a', "(" AGENT_SLOT_FIELDS ")");
	while (r > 0 &&
	       (r = sd_bus_message_read(feed->slots, "(" AGENT_SLOT_FIELDS ")", &news.slot,
					&news.job_id, &news.job_start, &news.group,
					&news.admitted_usec, &news.runtime_limit_usec,
					&news.hold_cause, &news.reason)) > 0) {
		/* After a step back of the clock this wraps, and the job counts as old. */
		uint64_t age_usec = now - news.admitted_usec;

		if (wait_usec && !news.hold_cause[0] && age_usec < DEADLINE_DELAY_USEC)
			*wait_usec = MIN(*wait_usec, DEADLINE_DELAY_USEC - age_usec);
		else
			publish_slot(feed, &news);
	}
	return r < 0 ? r : sd_bus_message_exit_container(feed->slots);
}

static void refresh_in(Feed *feed, uint64_t usec)
{
	sd_event_source_set_time(feed->refresh, usec_add(now_usec(CLOCK_MONOTONIC), usec));
	sd_event_source_set_time_accuracy(feed->refresh, usec > 0 ? DEADLINE_ACCURACY_USEC : 1);
	sd_event_source_set_enabled(feed->refresh, SD_EVENT_ONESHOT);
}

static int follow_agent(Feed *feed)
{
	sd_bus_message *reply = NULL;
	uint64_t wait_usec = USEC_INFINITY;
	int ready = false;
	Error error;

	int r = agent_call(&feed->bus, "ListSlots", &reply, &error, "");
	if (r < 0)
		return r;

	sd_bus_message_unref(feed->slots);
	feed->slots = reply;
	r = sd_bus_message_read(reply, "b", &ready);
	if (r >= 0)
		r = publish_slots(feed, &wait_usec);
	if (r < 0)
		return r;

	publish_releases(feed, reply);
	if (!feed->access_known)
		publish_access(feed);
	publish_node(feed, true, ready);
	refresh_in(feed, wait_usec);
	return 0;
}

/* Leaves the startd all that it needs to hold jobs by itself. */
static void hand_over(Feed *feed)
{
	if (feed->slots && sd_bus_message_rewind(feed->slots, true) >= 0 &&
	    sd_bus_message_skip(feed->slots, "b") >= 0)
		publish_slots(feed, NULL);
	publish_releases(feed, NULL);
	publish_node(feed, false, false);
}

static int on_refresh(sd_event_source *source, uint64_t now, void *feed)
{
	if (follow_agent(feed) < 0)
		hand_over(feed);
	if (fflush(stdout) != 0)
		return sd_event_exit(sd_event_source_get_event(source), EXIT_FAILURE);
	return 0;
}

static int on_change(sd_bus_message *signal, void *context, sd_bus_error *unused)
{
	Feed *feed = context;

	if (!sd_bus_message_is_signal(signal, AGENT_INTERFACE, "SlotsChanged"))
		feed->access_known = false;
	refresh_in(feed, 0);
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
		r = sd_event_add_time(loop, &feed->refresh, CLOCK_MONOTONIC, 0, 1, on_refresh, feed);
	if (r >= 0)
		r = sd_event_source_set_ratelimit(feed->refresh, USEC_PER_SEC / REFRESHES_PER_SECOND, 1);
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
	feed.published = allocated(json_object());

	int r = sd_event_default(&loop);
	if (r >= 0)
		r = listen_to_agent(&feed, loop);
	if (r >= 0) {
		/* This fails, harmlessly, when the output is a file and not the startd's pipe. */
		sd_event_add_io(loop, NULL, STDOUT_FILENO, 0, on_startd_gone, NULL);
		r = sd_event_loop(loop);
	}
	if (r < 0)
		log_errno(r, "Cannot follow cgquotad on the system bus");

	/* The startd keeps the last ads, and starts this program again. */
	hand_over(&feed);
	return r == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
