/* cgquota-central: collects the nodes' records and ranks the pool's groups and users. */
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <systemd/sd-daemon.h>

#include "central/api/server.h"
#include "central/backup.h"
#include "central/http/listen.h"
#include "central/ingest/parse.h"
#include "central/store/retention.h"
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
	const char *clock_path;

	Site *site;
	sd_event *loop;
	Executors executors;
	IngestQueue ingest;
	TlsFiles tls;
	ApiServer *local_server;
	ApiServer *network_server;
	WebServer *web_server;
	sd_event_source *sweep_timer;
	uint64_t swept_usec; /* on CLOCK_BOOTTIME */
	bool sweep_again;
} Central;

static void central_clear(Central *central)
{
	web_server_stop(central->web_server);
	api_server_stop(central->network_server);
	api_server_stop(central->local_server);
	tls_files_clear(&central->tls);
	executors_clear(&central->executors);
	sd_event_source_unref(central->sweep_timer);
	sd_event_unref(central->loop);
	site_free(central->site);
}

/* Removes old records. It runs on the writer's thread. */
static void sweep(void *context)
{
	Central *central = context;
	Executor *writer = &central->executors.writer;
	uint64_t uptime_usec = now_usec(CLOCK_BOOTTIME);
	Error error;

	/* The database may have been restored from before the last change of the half-life. */
	if (!central->sweep_again)
		executor_store_half_life(writer);

	Sweep plan = { pool_clock_read(writer->clock).usec, uptime_usec - central->swept_usec,
		       central->site->keep_records_usec };
	central->swept_usec = uptime_usec;
	int r = retention_sweep(writer->sql, &plan, &error);
	if (r < 0)
		log_error("Cannot remove old records. %s", error.text);
	central->sweep_again = r > 0;
}

/* A sweep removes only some records, so that reports are stored between two sweeps. */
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

	worker_submit(central->executors.writer.worker, sweep, plan_next_sweep, central);
	return 0;
}

static int serve_network(Central *central, Error *error)
{
	const Site *site = central->site;

	if (!site->nodes[0] && !site->readers[0] && !site->admins[0])
		return fail(
			error, -EINVAL,
			"Listen= is set, but nobody may call. Name the nodes, as in Nodes=*.pool.example.org");

	int r = tls_files_start(&central->tls, site, central->loop, error);
	if (r < 0)
		return r;

	int fd = listen_on_network(site->listen, error);
	return fd < 0 ? fd
		      : api_server_start(central->loop, fd, &central->tls, &central->executors,
					 &central->ingest, &central->network_server, error);
}

static int serve_locally(Central *central, Error *error)
{
	int fd = listen_on_path(central->socket_path, 0666, error);

	return fd < 0 ? fd
		      : api_server_start(central->loop, fd, NULL, &central->executors,
					 &central->ingest, &central->local_server, error);
}

static int central_start(Central *central, Error *error)
{
	Executors *executors = &central->executors;

	report_install_allocator();
	backup_remove_stale_log(central->database);

	int r = service_loop_new(&central->loop, NULL, NULL, error);
	if (r >= 0)
		r = executors_start(executors, central->loop, central->database,
				    central->policy_paths, central->clock_path, error);
	if (r >= 0)
		r = ingest_queue_start(&central->ingest, central->loop, &executors->writer, error);
	if (r >= 0 && central->site->listen[0])
		r = serve_network(central, error);
	if (r >= 0)
		r = serve_locally(central, error);
	if (r < 0)
		return r;

	central->web_server =
		web_server_start(central->loop, central->site, &executors->public_reader);
	central->swept_usec = now_usec(CLOCK_BOOTTIME);
	r = sd_event_add_time(central->loop, &central->sweep_timer, CLOCK_MONOTONIC, 0,
			      USEC_PER_MSEC, on_sweep_timer, central);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}

static void tune_malloc(void)
{
	/* A large reply is a million small allocations, which are quicker without fast bins. */
	mallopt(M_MXFAST, 0);
	/* A full report needs some megabytes. By default malloc gives those back to the kernel
	 * after each report, which made a backlog of finished jobs cost a fifth more CPU time. */
	mallopt(M_MMAP_THRESHOLD, 8 << 20);
	mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

int main(int argc, char **argv)
{
	AUTO_FREE char *policy_copy = NULL;
	AUTO_FREE char *clock_path = NULL;
	__attribute__((cleanup(central_clear)))
	Central central = { .policy_paths.files = POLICY_PATH, .socket_path = CENTRAL_SOCKET };
	const Option options[] = {
		{ "policy", "FILE", "the policy (" POLICY_PATH ")",
		  .text = &central.policy_paths.files },
		SITE_OPTION(&central.site_path),
		{ "database", "WHERE", "the database, in place of Database= in the settings",
		  .text = &central.database },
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

	central.policy_paths.copy = policy_copy =
		service_state_path(LAST_GOOD_FILE, central.socket_path);
	central.clock_path = clock_path = service_state_path(POOL_CLOCK_FILE, central.socket_path);
	tune_malloc();

	/* The upgrade of a large database may take longer than systemd would wait. */
	sd_notifyf(false, "EXTEND_TIMEOUT_USEC=%" PRIu64, USEC_PER_DAY);
	if (central_start(&central, &error) < 0)
		return service_fail(&error);
	return service_run(central.loop);
}
