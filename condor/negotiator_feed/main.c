/* cgquota-negotiator-feed: runs beside the negotiator and has it follow central's ranking. This
 * file holds central's lease and paces the rounds. */
#include <errno.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "common/log.h"
#include "common/text.h"
#include "condor/negotiator_feed/round.h"
#include "os/options.h"
#include "os/service.h"
#include "policy/loader/follow.h"
#include "protocol/central_client.h"
#include "protocol/site.h"
#include "protocol/wire.h"

#define FOLDER "/run/cgquota-negotiator-feed"

/* The tools put load on the collector and the schedds, so a slow round is followed by a long pause.
 * The pause is shorter while claims are being released, or a new submitter waits. */
#define PAUSE_MIN_USEC (10 * USEC_PER_SEC)
#define PAUSE_MAX_USEC (2 * USEC_PER_MINUTE)
#define PAUSE_PER_WORK 3
#define SHORT_PAUSE_DIVISOR 3

typedef struct Feed {
	const char *name;
	CentralClient central;
	FollowedPolicy policy;
	RoundState state;
	sd_event_source *timer;
	uint64_t pause_usec;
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

static int steer(Feed *feed, json_t *releases, Error *error)
{
	AUTO_JSON json_t *charges = NULL;

	int r = central_call(&feed->central, PATH_CHARGES, NULL, &charges, error);
	if (r < 0)
		return r;
	return round_run(&feed->state, feed->policy.policy, json_object_get(charges, "rows"),
			 releases, error);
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
	json_decref(feed->state.releases);
	feed->state.releases = TAKE(releases);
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

	bool is_urgent = r >= 0 && (feed->state.has_unknown_submitter ||
				    json_array_size(feed->state.releases) > 0);
	sd_event_source_set_time(timer,
				 now_usec(CLOCK_MONOTONIC) +
					 feed->pause_usec / (is_urgent ? SHORT_PAUSE_DIVISOR : 1));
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
	static Feed feed = { .state.folder = FOLDER,
			     .policy.paths.files = POLICY_PATH,
			     .pause_usec = PAUSE_MIN_USEC,
			     .trouble = { "Not started" } };
	const Option options[] = {
		{ "policy", "FILE", "the policy (" POLICY_PATH ")",
		  .text = &feed.policy.paths.files },
		SITE_OPTION(&feed.central.site_path),
		{ "folder", "FOLDER", "where to write rank.map (" FOLDER ")",
		  .text = &feed.state.folder },
		{ "name", "NAME", "tells this feed from a standby (the host name)",
		  .text = &feed.name },
		{ 0 },
	};
	static struct utsname system;
	static sd_event *loop;
	Error error;

	uname(&system);
	feed.name = system.nodename;
	options_parse(&(Usage){ "cgquota-negotiator-feed",
				.summary = "Have HTCondor's negotiator follow central's ranking.",
				.example = "systemctl enable --now cgquota-negotiator-feed",
				.options = options },
		      argc, argv);
	service_choose_log();
	AUTO_FREE char *in_folder = string_format("%s/", feed.state.folder);
	feed.policy.paths.copy = service_state_path(LAST_GOOD_FILE, in_folder);
	policy_follow_first(&feed.policy);

	int r = service_loop_new(&loop, on_reload_signal, &feed, &error);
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
