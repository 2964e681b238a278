/* cgquota-central: collects the nodes' records and ranks the pool's groups and users. */
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <systemd/sd-daemon.h>

#include "central/listen.h"
#include "central/retention.h"
#include "central/schema.h"
#include "central/server.h"
#include "central/web.h"
#include "common/log.h"
#include "common/options.h"
#include "common/service.h"
#include "common/wire.h"

typedef struct Central {
	const char *policy_path;
	const char *site_path;
	const char *database;
	const char *socket_path;

	Site *site;
	sd_event *loop;
	Desks desks;
	Tls *tls;
	Server *local_server;
	Server *network_server;
	Web *web;
	sd_event_source *sweep_timer;
	bool sweep_again;
} Central;

static void central_clear(Central *central)
{
	web_stop(central->web);
	server_stop(central->network_server);
	server_stop(central->local_server);
	tls_free(central->tls);
	desk_clear(&central->desks.reading);
	desk_clear(&central->desks.public_reading);
	desk_clear(&central->desks.writing);
	sd_event_source_unref(central->sweep_timer);
	sd_event_unref(central->loop);
	site_free(central->site);
}

static void sweep(void *context)
{
	Central *central = context;
	Error error;

	int r = retention_sweep(central->desks.writing.sql, now_usec(CLOCK_REALTIME),
				central->site->keep_records_usec, &error);
	if (r < 0)
		log_error("Cannot remove old records. %s", error.text);
	central->sweep_again = r > 0;
}

/* A piece at a time, so that reports get their turn in between. */
static void plan_next_sweep(void *context)
{
	const Central *central = context;

	sd_event_source_set_time_relative(central->sweep_timer,
					  central->sweep_again ? 0 : USEC_PER_HOUR);
	sd_event_source_set_enabled(central->sweep_timer, SD_EVENT_ONESHOT);
}

static int on_sweep_timer(sd_event_source *timer, uint64_t now, void *context)
{
	Central *central = context;

	worker_submit(central->desks.writing.worker, sweep, plan_next_sweep, central);
	return 0;
}

static int open_desk(Central *central, Desk *desk, bool writes, Error *error)
{
	*desk = (Desk){ writes, .policy.path = central->policy_path };

	int r = policy_follow_first(&desk->policy, error);
	if (r >= 0)
		r = sql_open(central->database ? central->database : central->site->database,
			     &central_schema, &desk->sql, error);
	return r < 0 ? r
		     : worker_start(central->loop, writes ? "writing" : "reading", &desk->worker,
				    error);
}

static int serve_network(Central *central, Error *error)
{
	const Site *site = central->site;

	if (!site->nodes[0] && !site->readers[0] && !site->admins[0])
		return fail(
			error, -EINVAL,
			"Listen= is set, but nobody may call. Name the nodes, as in Nodes=*.pool.example.org");

	int r = tls_load(site, &central->tls, error);
	if (r >= 0)
		r = listen_on_network(site->listen, error);
	return r < 0 ? r
		     : server_start(central->loop, r, central->tls, &central->desks,
				    &central->network_server, error);
}

static int central_start(Central *central, Error *error)
{
	int r = site_load(central->site_path, &central->site, error);
	if (r >= 0)
		r = service_loop_new(&central->loop, NULL, NULL, error);
	if (r >= 0)
		r = open_desk(central, &central->desks.writing, true, error);
	if (r >= 0)
		r = schema_finish_upgrade(central->desks.writing.sql, error);
	if (r >= 0)
		r = open_desk(central, &central->desks.reading, false, error);
	if (r >= 0)
		r = open_desk(central, &central->desks.public_reading, false, error);
	if (r >= 0 && central->site->listen[0])
		r = serve_network(central, error);
	if (r >= 0)
		r = listen_on_path(central->socket_path, error);
	if (r >= 0)
		r = server_start(central->loop, r, NULL, &central->desks, &central->local_server,
				 error);
	if (r < 0)
		return r;

	central->web = web_start(central->loop, central->site, &central->desks.public_reading);
	r = sd_event_add_time(central->loop, &central->sweep_timer, CLOCK_MONOTONIC, 0,
			      USEC_PER_MSEC, on_sweep_timer, central);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}

int main(int argc, char **argv)
{
	__attribute__((cleanup(central_clear)))
	Central central = { POLICY_PATH, .socket_path = CENTRAL_SOCKET };
	const Option options[] = {
		{ "policy", "FILE", "the policy (" POLICY_PATH ")", .text = &central.policy_path },
		SITE_OPTION(&central.site_path),
		{ "database", "WHERE", "in place of its Database=", .text = &central.database },
		{ "socket", "PATH", "where local callers connect (" CENTRAL_SOCKET ")",
		  .text = &central.socket_path },
		{ 0 },
	};
	Error error;

	options_parse(
		&(Usage){ "cgquota-central",
			  .summary = "Collect the pool's usage and rank its groups and users.",
			  .example = "systemctl enable --now cgquota-central", .options = options },
		argc, argv);
	service_choose_log();
	/* A large answer is a million small pieces, and malloc is quicker without fast bins. */
	mallopt(M_MXFAST, 0);

	/* The upgrade of a large database may take longer than systemd would wait. */
	sd_notifyf(false, "EXTEND_TIMEOUT_USEC=%" PRIu64, USEC_PER_DAY);
	if (central_start(&central, &error) < 0)
		return service_fail(&error);
	return service_run(central.loop);
}
