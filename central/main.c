/* cgquota-central: collects the nodes' records and ranks the pool's groups and users. */
#include <errno.h>

#include "central/ingest.h"
#include "central/server.h"
#include "central/standings.h"
#include "central/usage.h"
#include "common/log.h"
#include "common/options.h"
#include "common/service.h"
#include "common/text.h"
#include "common/wire.h"

typedef struct Central {
	const char *policy_path;
	const char *store_path;
	const char *socket_path;
	Policy *policy;
	Store *store;
	Server *server;
	sd_event *loop;
} Central;

static void central_clear(Central *central)
{
	server_stop(central->server);
	store_close(central->store);
	policy_unref(central->policy);
	sd_event_unref(central->loop);
}

static Moment this_moment(const Central *central)
{
	return (Moment){ now_usec(CLOCK_REALTIME),
			 group_setting(policy_root(central->policy), KEY_HALF_LIFE)->usec };
}

static int reload_policy(Central *central, Error *error)
{
	Policy *policy;

	int r = policy_load(central->policy_path, &policy, error);
	if (r >= 0) {
		policy_unref(central->policy);
		central->policy = policy;
	}
	return r;
}

static int on_reload_signal(sd_event_source *source, const struct signalfd_siginfo *signal,
			    void *central)
{
	Error error;

	if (reload_policy(central, &error) < 0)
		log_error("Keeping the last good policy. %s", error.text);
	return 0;
}

static int post_report(void *context, const Exchange *exchange, json_t **reply, Error *error)
{
	Central *central = context;
	size_t length;
	const char *body = exchange_body(exchange, &length);

	return ingest_report(central->store, body, length, this_moment(central), reply, error);
}

static int get_usage(void *context, const Exchange *exchange, json_t **reply, Error *error)
{
	const Central *central = context;
	const char *by = exchange_parameter(exchange, "by");
	const char *since = exchange_parameter(exchange, "since_usec");
	uint64_t since_usec = 0;

	if (since && !text_to_count(since, 0, INT64_MAX, &since_usec))
		return fail(error, -EINVAL,
			    "since_usec is a whole number of microseconds since 1970");
	return usage_totals(central->store, by ? by : "group", since_usec, reply, error);
}

static int get_standings(void *context, const Exchange *exchange, json_t **reply, Error *error)
{
	Central *central = context;
	Error stale;

	/* Ranking goes over the whole tree anyway, and so can afford to be of the policy on disk.
	 */
	bool current = reload_policy(central, &stale) >= 0;
	int r = standings_view(central->store, central->policy, this_moment(central), reply, error);
	if (r >= 0)
		json_object_set_new(*reply, "policy_error",
				    current ? json_null() : json_string(stale.text));
	return r;
}

static int get_set_aside(void *context, const Exchange *exchange, json_t **reply, Error *error)
{
	const Central *central = context;

	return usage_set_aside(central->store, reply, error);
}

static const Route routes[] = {
	{ "POST", PATH_REPORTS, .writes = true, .answer = post_report },
	{ "GET", PATH_USAGE, .answer = get_usage },
	{ "GET", PATH_STANDINGS, .answer = get_standings },
	{ "GET", PATH_SET_ASIDE, .answer = get_set_aside },
	{ 0 },
};

int main(int argc, char **argv)
{
	__attribute__((cleanup(central_clear)))
	Central central = { POLICY_PATH, STORE_PATH, .socket_path = CENTRAL_SOCKET };
	const Option options[] = {
		{ "policy", "FILE", "the policy (" POLICY_PATH ")", .text = &central.policy_path },
		{ "database", "FILE", "the records (" STORE_PATH ")", .text = &central.store_path },
		{ "listen", "SOCKET", "where to listen (" CENTRAL_SOCKET ")",
		  .text = &central.socket_path },
		{ 0 },
	};
	Error error;

	options_parse(
		&(Usage){ "cgquota-central",
			  .summary = "Collect the pool's usage and rank its groups and users.",
			  .options = options },
		argc, argv);
	service_choose_log();

	int r = reload_policy(&central, &error);
	if (r >= 0)
		r = store_open(central.store_path, &central.store, &error);
	if (r >= 0)
		r = service_loop_new(&central.loop, on_reload_signal, &central, &error);
	if (r >= 0)
		r = server_start(central.loop, central.socket_path, routes, &central,
				 &central.server, &error);
	if (r < 0) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	return service_run(central.loop);
}
