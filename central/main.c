/* cgquota-central: collects the nodes' records and ranks the pool's groups and users. */
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <systemd/sd-daemon.h>

#include "central/api/server.h"
#include "central/backup.h"
#include "central/http/listen.h"
#include "central/store/retention.h"
#include "central/store/schema.h"
#include "central/web/server.h"
#include "common/log.h"
#include "os/options.h"
#include "os/service.h"
#include "protocol/wire.h"

typedef struct Central {
	PolicyPaths policy_paths;
	const char *site_path;
	const char *database;
	const char *socket_path;
	const char *backup_path;

	Site *site;
	sd_event *loop;
	Clock *clock;
	Desks desks;
	Tls *tls;
	Server *local_server;
	Server *network_server;
	Web *web;
	sd_event_source *sweep_timer;
	uint64_t swept_usec; /* on CLOCK_BOOTTIME */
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
	clock_free(central->clock);
	sd_event_source_unref(central->sweep_timer);
	sd_event_unref(central->loop);
	site_free(central->site);
}

static void sweep(void *context)
{
	Central *central = context;
	Desk *desk = &central->desks.writing;
	uint64_t uptime_usec = now_usec(CLOCK_BOOTTIME);
	Error error;

	/* The store may have been restored from before the last change. */
	if (!central->sweep_again)
		desk_store_half_life(desk);

	Sweep plan = { clock_read(desk->clock).usec, uptime_usec - central->swept_usec,
		       central->site->keep_records_usec };
	central->swept_usec = uptime_usec;
	int r = retention_sweep(desk->sql, &plan, &error);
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
	*desk = (Desk){ writes, .policy.paths = central->policy_paths };
	policy_follow_first(&desk->policy);

	int r = sql_open(central->database, &central_schema, &desk->sql, error);
	return r < 0 ? r
		     : worker_start(central->loop, writes ? "writing" : "reading", &desk->worker,
				    error);
}

static int start_clock(Central *central, Error *error)
{
	AUTO_FREE char *path = service_state_path(CLOCK_FILE, central->socket_path);

	int r = clock_open(path, central->desks.writing.sql, &central->clock, error);
	central->desks.writing.clock = central->clock;
	central->desks.reading.clock = central->desks.public_reading.clock = central->clock;
	central->swept_usec = now_usec(CLOCK_BOOTTIME);
	return r;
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
	backup_drop_foreign_log(central->database);

	int r = service_loop_new(&central->loop, NULL, NULL, error);
	if (r >= 0)
		r = open_desk(central, &central->desks.writing, true, error);
	if (r >= 0)
		r = schema_finish_upgrade(central->desks.writing.sql, error);
	if (r >= 0)
		r = open_desk(central, &central->desks.reading, false, error);
	if (r >= 0)
		r = open_desk(central, &central->desks.public_reading, false, error);
	if (r >= 0)
		r = start_clock(central, error);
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
	AUTO_FREE char *policy_copy = NULL;
	__attribute__((cleanup(central_clear)))
	Central central = { .policy_paths.files = POLICY_PATH, .socket_path = CENTRAL_SOCKET };
	const Option options[] = {
		{ "policy", "FILE", "the policy (" POLICY_PATH ")",
		  .text = &central.policy_paths.files },
		SITE_OPTION(&central.site_path),
		{ "database", "WHERE", "in place of its Database=", .text = &central.database },
		{ "socket", "PATH", "where local callers connect (" CENTRAL_SOCKET ")",
		  .text = &central.socket_path },
		{ "backup", "FILE", "only write a copy of the database, as cgquota backup does",
		  .text = &central.backup_path },
		{ 0 },
	};
	Error error;

	options_parse(
		&(Usage){ "cgquota-central",
			  .summary = "Collect the pool's usage and rank its groups and users.",
			  .example = "systemctl enable --now cgquota-central", .options = options },
		argc, argv);
	service_choose_log();
	if (site_load(central.site_path, &central.site, &error) < 0)
		return service_fail(&error);
	if (!central.database)
		central.database = central.site->database;
	if (central.backup_path)
		return backup_write(central.database, central.backup_path, &error) < 0
			       ? service_fail(&error)
			       : EXIT_SUCCESS;

	policy_copy = service_state_path(LAST_GOOD_FILE, central.socket_path);
	central.policy_paths.copy = policy_copy;
	/* A large answer is a million small pieces, and malloc is quicker without fast bins. */
	mallopt(M_MXFAST, 0);

	/* The upgrade of a large database may take longer than systemd would wait. */
	sd_notifyf(false, "EXTEND_TIMEOUT_USEC=%" PRIu64, USEC_PER_DAY);
	if (central_start(&central, &error) < 0)
		return service_fail(&error);
	return service_run(central.loop);
}
