/* cgquota-negotiator-feed: runs beside the negotiator and has it follow central's ranking. Each
 * round writes the order of the groups, sets the users' priorities, and says which claims to let
 * go. */
#include <errno.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "common/http.h"
#include "common/log.h"
#include "common/options.h"
#include "common/service.h"
#include "common/site.h"
#include "common/text.h"
#include "common/wire.h"
#include "condor/priorities.h"
#include "condor/probe.h"
#include "condor/rank_map.h"
#include "condor/tool.h"
#include "policy/follow.h"

#define FOLDER "/run/cgquota-negotiator-feed"

/* The tools put load on the collector and the schedds, so a slow round earns a long pause. It is a
 * third of that while someone waits for the next step. */
#define PAUSE_MIN_USEC (10 * USEC_PER_SEC)
#define PAUSE_MAX_USEC (2 * USEC_PER_MINUTE)
#define PAUSE_PER_WORK 3
#define HURRY 3

#define MAP_VALID_SECONDS 600

typedef struct Feed {
	const char *name;
	const char *folder;
	CentralClient central;
	FollowedPolicy policy;
	sd_event_source *timer;
	uint64_t pause_usec;
	bool has_newcomer;
	json_t *releases; /* as last ordered */
	json_t *hopeless; /* for the probe */
	Error trouble;
} Feed;

/* Without `releases` it only takes or renews the lease. */
static int tell_central(Feed *feed, uint64_t lease_usec, json_t *releases, const char *trouble,
			Error *error)
{
	AUTO_JSON json_t *message = allocated(
		json_pack("{ss sf sO* ss}", "holder", feed->name, "lease_seconds",
			  usec_to_seconds(lease_usec), "releases", releases, "trouble", trouble));

	return central_call(&feed->central, PATH_FEED, message, NULL, error);
}

static UserStanding *read_charges(const Policy *policy, const json_t *rows)
{
	UserStanding *charges = NEW(UserStanding, json_array_size(rows));

	for (size_t i = 0; i < json_array_size(rows); i++) {
		const char *group = NO_GROUP;

		charges[i] = (UserStanding){ .user = "", .factor = 1 };
		json_unpack(json_array_get(rows, i), "[ssFF]", &group, &charges[i].user,
			    &charges[i].charge, &charges[i].factor);
		charges[i].group = policy_find_deepest(policy, group);
	}
	return charges;
}

/* Marks the claims that were ordered last time, and returns how many have gone since. */
static size_t recall_orders(const Feed *feed, const Survey *survey)
{
	AUTO_JSON json_t *orders = allocated(json_object());
	size_t gone = json_array_size(feed->releases);

	for (size_t i = 0; i < json_array_size(feed->releases); i++) {
		json_t *release = json_array_get(feed->releases, i);
		json_object_set(orders, json_text_at(release, "slot"), release);
	}
	for (Claim *claim = survey->claims; claim < survey->claims + survey->claim_count; claim++) {
		const json_t *order = json_object_get(orders, claim->slot);

		claim->ordered =
			order && json_number_at(order, "claimed") == (double)claim->claimed;
		gone -= claim->ordered;
	}
	return gone;
}

static int choose_releases(Feed *feed, Survey *survey, json_t *releases, Error *error)
{
	__attribute__((cleanup(probe_clear)))
	Probe probe = { survey, feed->folder, .hopeless = feed->hopeless };
	AUTO_FREE char *ignored = NULL;

	/* A slot that was let go is idle until the next cycle. Should this fail, it is only later.
	 */
	if (recall_orders(feed, survey) > 0 && survey->schedd)
		tool_run((const char *[]){ CONDOR_TOOL("reschedule"), "-name", survey->schedd,
					   NULL },
			 &ignored, error);

	release_choose(survey->claims, survey->claim_count, survey->wants, survey->want_count,
		       probe_fit, &probe);
	for (const Claim *claim = survey->claims; claim < survey->claims + survey->claim_count;
	     claim++) {
		if (!claim->release || json_array_size(releases) == RELEASES_MAX)
			continue;
		json_array_append_new(releases, json_pack("{ss sI}", "slot", claim->slot, "claimed",
							  (json_int_t)claim->claimed));
		if (!claim->ordered)
			log_info("Asking %s to let the claim of %s in %s go when its job ends",
				 claim->slot, claim->holder->user, claim->holder->group->name);
	}
	*error = probe.error;
	return probe.result;
}

/* A claim that is let go before the priorities are right would only go back to its holder. */
static int steer_users(Feed *feed, Survey *survey, json_t *releases, Error *error)
{
	size_t count;
	AUTO_FREE Priority *priorities =
		priorities_work_out(survey->aliases, survey->alias_count, &count);

	int r = priorities_apply(priorities, count, error);
	return r < 0 ? r : choose_releases(feed, survey, releases, error);
}

/* Even if HTCondor cannot be asked, the groups get their order. */
static int steer(Feed *feed, json_t *releases, Error *error)
{
	AUTO_FREE char *map_path = string_format("%s/rank.map", feed->folder);
	__attribute__((cleanup(survey_clear))) Survey survey = { 0 };
	const Policy *policy = feed->policy.policy;
	AUTO_JSON json_t *reply = NULL;

	int r = central_call(&feed->central, PATH_CHARGES, NULL, &reply, error);
	if (r < 0)
		return r;

	const json_t *rows = json_object_get(reply, "rows");
	AUTO_FREE UserStanding *charges = read_charges(policy, rows);
	int surveyed = survey_take(policy, &survey, error);
	AUTO_FREE size_t *places =
		steer_parties(policy, survey.pool_cores, charges, json_array_size(rows),
			      survey.parties, surveyed < 0 ? 0 : survey.party_count);

	feed->has_newcomer = survey.has_newcomer;
	r = rank_map_write(map_path, policy, places, time(NULL) + MAP_VALID_SECONDS, error);
	if (r >= 0)
		r = surveyed;
	return r < 0 ? r : steer_users(feed, &survey, releases, error);
}

static uint64_t lease_usec(const Feed *feed)
{
	return USEC_PER_MINUTE + 2 * feed->pause_usec;
}

static int run_round(Feed *feed, Error *error)
{
	AUTO_JSON json_t *releases = allocated(json_array());
	uint64_t began_usec = now_usec(CLOCK_MONOTONIC);

	int r = tell_central(feed, lease_usec(feed), NULL, "", error);
	if (r < 0)
		return r;

	policy_follow(&feed->policy);
	r = steer(feed, releases, error);
	uint64_t pause_usec = PAUSE_PER_WORK * (now_usec(CLOCK_MONOTONIC) - began_usec);
	feed->pause_usec = MIN(MAX(pause_usec, PAUSE_MIN_USEC), PAUSE_MAX_USEC);

	int told = tell_central(feed, lease_usec(feed), releases,
				r < 0 ? error->text : feed->policy.error.text, error);
	json_decref(feed->releases);
	feed->releases = TAKE(releases);
	return told < 0 ? told : r;
}

static int on_timer(sd_event_source *timer, uint64_t now, void *context)
{
	Feed *feed = context;
	Error error;

	int r = run_round(feed, &error);
	if (r >= 0 && feed->trouble.text[0])
		log_info("Feeding the negotiator");
	else if (r < 0 && !text_equal(error.text, feed->trouble.text))
		log_write(r == -EBUSY ? LOG_INFO : LOG_ERR, NULL, 0, "%s %s",
			  r == -EBUSY ? "Standing by." : "Will keep trying.", error.text);
	feed->trouble = r < 0 ? error : (Error){ "" };

	bool hurry = r >= 0 && (feed->has_newcomer || json_array_size(feed->releases) > 0);
	sd_event_source_set_time(timer, now_usec(CLOCK_MONOTONIC) +
						feed->pause_usec / (hurry ? HURRY : 1));
	return sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}

static int on_reload_signal(sd_event_source *source, const struct signalfd_siginfo *signal,
			    void *context)
{
	const Feed *feed = context;

	return sd_event_source_set_time(feed->timer, 0);
}

int main(int argc, char **argv)
{
	static Feed feed = { .folder = FOLDER,
			     .policy.path = POLICY_PATH,
			     .pause_usec = PAUSE_MIN_USEC,
			     .trouble = { "Not started" } };
	const Option options[] = {
		{ "policy", "FILE", "the policy (" POLICY_PATH ")", .text = &feed.policy.path },
		SITE_OPTION(&feed.central.site_path),
		{ "folder", "FOLDER", "where to write rank.map (" FOLDER ")",
		  .text = &feed.folder },
		{ "name", "NAME", "tells this feed from a standby (the host name)",
		  .text = &feed.name },
		{ 0 },
	};
	static struct utsname system;
	static sd_event *loop;
	Error error;

	uname(&system);
	feed.name = system.nodename;
	feed.hopeless = allocated(json_object());
	options_parse(&(Usage){ "cgquota-negotiator-feed",
				.summary = "Have HTCondor's negotiator follow central's ranking.",
				.example = "systemctl enable --now cgquota-negotiator-feed",
				.options = options },
		      argc, argv);
	service_choose_log();

	int r = policy_follow_first(&feed.policy, &error);
	if (r >= 0)
		r = service_loop_new(&loop, on_reload_signal, &feed, &error);
	if (r >= 0 &&
	    sd_event_add_time(loop, &feed.timer, CLOCK_MONOTONIC, 0, 0, on_timer, &feed) < 0)
		r = fail(&error, -EIO, "Cannot set up the event loop");
	if (r < 0)
		return service_fail(&error);

	int status = service_run(loop);
	/* This ends its orders, and lets a standby take over at once. */
	tell_central(&feed, 0, NULL, "", &error);
	return status;
}
