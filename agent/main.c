/* cgquotad: places jobs in the cgroup tree, enforces their limits and reports their usage.
 *
 * This file is the main loop. Below it are the layers, and each uses only those after it: bus/
 * answers calls, view/ shows the node, node/ runs it, job/ has its jobs and spool/ its records. */
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "agent/bus/api.h"
#include "agent/node/report.h"
#include "agent/spool/spool.h"
#include "agent/view/startd_files.h"
#include "os/options.h"
#include "os/service.h"
#include "protocol/bus.h"
#include "protocol/site.h"

#define LOCK_PATH AGENT_FOLDER "/lock"
#define REPORT_JITTER_USEC (2 * USEC_PER_SEC)

typedef struct Agent {
	NodePaths paths;
	sd_event *loop;
	Node node;
	Api *api;
	StartdFiles *startd_files;
} Agent;

/* No layer calls the layers above it. It sets a flag, and this passes the change on. */
static int after_events(sd_event_source *source, void *context)
{
	Agent *agent = context;
	NodeChanges changes = node_process_changes(&agent->node);

	startd_files_update(agent->startd_files, changes);
	api_emit_signals(agent->api, changes);
	return 0;
}

/* Events drive everything else. This reports, and catches the changes that raise no event. */
static int on_interval(sd_event_source *timer, uint64_t now, void *context)
{
	Node *node = context;

	node_refresh(node, false);
	node_check(node);
	report_start(node, NULL);

	/* The jitter keeps nodes that start together from reporting together. */
	sd_event_source_set_time_relative(timer, REPORT_INTERVAL_USEC -
							 arc4random_uniform(REPORT_JITTER_USEC));
	return sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}

static int on_reload_signal(sd_event_source *source, const struct signalfd_siginfo *signal,
			    void *node)
{
	node_reload(node, NULL, NULL);
	return 0;
}

/* The lock lasts for as long as the process. systemd makes the folder for the service. */
static int exclude_other_agents(Error *error)
{
	mkdir(AGENT_FOLDER, 0755);
	AUTO_CLOSE int lock = open(LOCK_PATH, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) < 0)
		return errno == EWOULDBLOCK ? fail(error, -EEXIST, "Another cgquotad is running")
					    : fail_errno(error, -errno, "Cannot lock " LOCK_PATH);
	take_fd(&lock);
	return 0;
}

static int add_event_sources(Agent *agent, Error *error)
{
	int r = sd_event_add_post(agent->loop, NULL, after_events, agent);
	if (r >= 0)
		r = sd_event_add_time_relative(agent->loop, NULL, CLOCK_MONOTONIC, 0, USEC_PER_MSEC,
					       on_interval, &agent->node);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}

static int start(Agent *agent, Error *error)
{
	int r = exclude_other_agents(error);
	if (r >= 0)
		r = service_loop_new(&agent->loop, on_reload_signal, &agent->node, error);
	if (r >= 0)
		r = node_init(&agent->node, agent->loop, &agent->paths, error);
	if (r >= 0)
		r = api_open(agent->loop, &agent->node, &agent->api, error);
	if (r >= 0)
		r = startd_files_open(agent->loop, &agent->node, &agent->startd_files, error);
	if (r >= 0)
		r = add_event_sources(agent, error);
	if (r >= 0)
		r = node_start(&agent->node, error);
	if (r >= 0)
		api_wait_for_bus(agent->api);
	return r;
}

int main(int argc, char **argv)
{
	/* This is static because the worker threads outlive this function. */
	static Agent agent = { .paths = { .policy.files = POLICY_PATH, .spool = SPOOL_PATH } };
	NodePaths *paths = &agent.paths;
	const Option options[] = {
		{ "policy", "FILE", "the policy (" POLICY_PATH ")", .text = &paths->policy.files },
		{ "spool", "FILE", "where records wait (" SPOOL_PATH ")", .text = &paths->spool },
		SITE_OPTION(&paths->site),
		{ 0 },
	};
	Error error;

	options_parse(&(Usage){ "cgquotad",
				.summary = "Enforce the pool's group policy on this node.",
				.example = "systemctl enable --now cgquotad", .options = options },
		      argc, argv);
	service_choose_log();
	paths->policy.copy = service_state_path(LAST_GOOD_FILE, paths->spool);
	/* With one arena, malloc_trim can give back all that the threads have freed. */
	mallopt(M_ARENA_MAX, 1);
	/* The anchor and the keeper are the only children, and pidfds report their exits. */
	signal(SIGCHLD, SIG_IGN);

	if (start(&agent, &error) < 0)
		return service_fail(&error);

	int status = service_run(agent.loop);
	node_stop(&agent.node);
	/* A thread may be inside NSS or libcurl, and their exit handlers must not run meanwhile. */
	_exit(status);
}
