#include "agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <systemd/sd-id128.h>

#include "agent/api.h"
#include "agent/door.h"
#include "agent/health.h"
#include "agent/history.h"
#include "agent/ledger.h"
#include "agent/measure.h"
#include "agent/review.h"
#include "agent/startd_files.h"
#include "agent/system_bus.h"
#include "agent/tree.h"
#include "cgroup/groups.h"
#include "cgroup/scope.h"
#include "common/log.h"
#include "common/text.h"
#include "os/service.h"
#include "policy/digest.h"
#include "protocol/bus.h"

#define KEEPER_PROGRAM LIBEXECDIR "/cgquota-keeper"
#define LOCK_PATH AGENT_FOLDER "/lock"
#define REPORT_JITTER_USEC (2 * USEC_PER_SEC)

/* The jobs take turns at a thorough look. */
#define REPORTS_PER_THOROUGH_LOOK 10

void agent_review_jobs(Agent *agent)
{
	Job *job;

	TAILQ_FOREACH (job, &agent->jobs, link)
		job_review(job);
}

void agent_measure_jobs(Agent *agent)
{
	Job *job;

	TAILQ_FOREACH (job, &agent->jobs, link)
		job_measure(job);
}

/* A provisional policy would lift every running job's limits for good. */
static void apply_policy(Agent *agent)
{
	Job *job;

	policy_digest(agent->policy, agent->policy_digest);
	TAILQ_FOREACH (job, &agent->jobs, link)
		if (!agent->policy->is_provisional)
			job_follow_policy(job);
	agent_review_jobs(agent);
	tree_rebalance(agent);
}

typedef struct Reload {
	Agent *agent;
	ReloadHandler done;
	void *context;
	Policy *policy;
	int result;
	Error error;
} Reload;

/* On the loader's thread. */
static void read_policy(void *context)
{
	Reload *reload = context;

	reload->result =
		policy_load_next(&reload->agent->policy_paths, &reload->policy, &reload->error);
}

static void replace_policy(Agent *agent, Policy *policy)
{
	policy_unref(agent->policy);
	agent->policy = policy;
	agent->policy_error = (Error){ "" };
	log_info("Loaded a policy of %zu group%s", policy->group_count - 1,
		 plural_s(policy->group_count - 1));

	apply_policy(agent);
	api_announce_access_change(agent);
}

static void finish_reload(void *context)
{
	AUTO_FREE Reload *reload = context;

	if (reload->result >= 0) {
		replace_policy(reload->agent, reload->policy);
	} else {
		log_error("Keeping the last good policy. %s", reload->error.text);
		reload->agent->policy_error = reload->error;
	}
	if (reload->done)
		reload->done(reload->context, reload->result, &reload->error);
}

void agent_reload(Agent *agent, ReloadHandler done, void *context)
{
	Reload *reload = NEW(Reload, 1);

	*reload = (Reload){ .agent = agent, .done = done, .context = context };
	worker_submit(agent->loader, read_policy, finish_reload, reload);
}

int agent_set_paused(Agent *agent, bool paused, Error *error)
{
	if (paused == agent->paused)
		return 0;

	int r = scope_set_paused(paused);
	if (r < 0)
		return fail_errno(error, r, "Cannot note the pause on " SCOPE_UNIT);

	agent->paused = paused;
	log_warning("The admin %s enforcement", paused ? "paused" : "resumed");
	agent_review_jobs(agent);
	tree_rebalance(agent);
	api_announce_access_change(agent);
	return 0;
}

void agent_set_releases(Agent *agent, Release *releases, size_t count)
{
	if (count > 0 || agent->release_count > 0)
		api_announce_change(agent);
	free(agent->releases);
	agent->releases = releases;
	agent->release_count = count;
}

static int on_reload_signal(sd_event_source *source, const struct signalfd_siginfo *signal,
			    void *context)
{
	agent_reload(context, NULL, NULL);
	return 0;
}

void agent_read_machine(Agent *agent)
{
	struct utsname system;

	uname(&system);
	TEXT_COPY(agent->node, system.nodename[0] ? system.nodename : "localhost");
	agent->cores = (double)sysconf(_SC_NPROCESSORS_ONLN);
}

/* Events drive all else. This reports, and catches what raises no event. */
static int on_interval(sd_event_source *timer, uint64_t now, void *context)
{
	Agent *agent = context;
	Job *job;

	agent_read_machine(agent);
	agent->intervals++;
	date_steps_look(&agent->date_steps);
	TAILQ_FOREACH (job, &agent->jobs, link)
		job_look_in(job,
			    (job->record.id + agent->intervals) % REPORTS_PER_THOROUGH_LOOK == 0);
	tree_prune(agent);
	agent_check_health(agent);
	ledger_report(agent->ledger);

	/* Nodes that start together drift apart. */
	sd_event_source_set_time_relative(timer, REPORT_INTERVAL_USEC -
							 arc4random_uniform(REPORT_JITTER_USEC));
	return sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}

static void on_alarm(void *context, uint64_t cgroup_id)
{
	Agent *agent = context;
	Job *job;

	TAILQ_FOREACH (job, &agent->jobs, link)
		if (job->record.attempt == cgroup_id)
			job_review(job);
}

static int on_kernel_event(sd_event_source *source, int fd, uint32_t events, void *kernel)
{
	kernel_dispatch(kernel);
	return 0;
}

/* Starting afresh mends each case: the anchor or the keeper is gone, or the scope with both. */
static int on_helper_exit(sd_event_source *source, int fd, uint32_t events, void *name)
{
	log_error("The %s of " SCOPE_UNIT " is gone. Restarting.", (const char *)name);
	return sd_event_exit(sd_event_source_get_event(source), EXIT_FAILURE);
}

static int identify_node(Agent *agent, Error *error)
{
	sd_id128_t boot;

	int r = sd_id128_get_boot(&boot);
	if (r < 0)
		return fail_errno(error, r, "Cannot read the boot id");

	sd_id128_to_string(boot, agent->boot);
	agent_read_machine(agent);
	return 0;
}

static int load_kernel(Agent *agent, Error *error)
{
	AUTO_CLOSE int scope = scope_open_cgroup();
	sd_event_source *alarms;

	int r = programs_load(scope, &agent->programs, error);
	if (r >= 0)
		r = kernel_open(AGENT_ALARMS, on_alarm, agent, &agent->kernel, error);
	if (r < 0)
		return r;

	r = sd_event_add_io(agent->loop, &alarms, kernel_event_fd(agent->kernel), EPOLLIN,
			    on_kernel_event, agent->kernel);
	if (r >= 0)
		r = sd_event_source_set_priority(alarms, SD_EVENT_PRIORITY_IMPORTANT);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}

/* The old keeper goes last, so that it stays on duty if this agent cannot start. */
static int take_over_node(Agent *agent, Error *error)
{
	static char anchor_name[] = "anchor", keeper_name[] = "keeper";

	int anchor = scope_open(KEEPER_PROGRAM, error);
	int r = anchor < 0 ? anchor : group_cgroups_init(error);
	if (r >= 0)
		r = load_kernel(agent, error);
	int keeper = r < 0 ? r : scope_replace_keeper(KEEPER_PROGRAM, error);
	if (keeper < 0)
		return keeper;

	r = sd_event_add_io(agent->loop, NULL, anchor, EPOLLIN, on_helper_exit, anchor_name);
	if (r >= 0)
		r = sd_event_add_io(agent->loop, NULL, keeper, EPOLLIN, on_helper_exit,
				    keeper_name);
	if (r >= 0)
		r = sd_event_add_time_relative(agent->loop, &agent->interval, CLOCK_MONOTONIC, 0,
					       USEC_PER_MSEC, on_interval, agent);
	if (r < 0)
		return fail_errno(error, r, "Cannot set up the event loop");

	agent->paused = scope_is_paused();
	return tree_adopt(agent, error);
}

static void forget_if_unknown(void *context, uint64_t cgroup_id, const KernelUsage *usage)
{
	Agent *agent = context;
	Job *job;

	TAILQ_FOREACH (job, &agent->jobs, link)
		if (job->record.attempt == cgroup_id)
			return;
	kernel_forget_job(agent->kernel, cgroup_id);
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

static int start_workers(Agent *agent, Error *error)
{
	int r = worker_start(agent->loop, "directory", &agent->directory, error);
	if (r >= 0)
		r = worker_start(agent->loop, "policy", &agent->loader, error);
	if (r >= 0)
		r = history_open(agent, error);
	return r;
}

int agent_start(Agent *agent, Error *error)
{
	int r = exclude_other_agents(error);
	if (r < 0)
		return r;

	TAILQ_INIT(&agent->jobs);
	agent->policy = policy_load_first(&agent->policy_paths, &agent->policy_error);

	r = identify_node(agent, error);
	if (r >= 0)
		r = service_loop_new(&agent->loop, on_reload_signal, agent, error);
	if (r >= 0)
		r = system_bus_open(agent, error);
	if (r >= 0)
		r = startd_files_open(agent, error);
	if (r >= 0)
		r = start_workers(agent, error);
	if (r >= 0)
		r = ledger_open(agent, error);
	if (r >= 0)
		r = door_open(agent, error);
	if (r >= 0)
		r = take_over_node(agent, error);
	if (r < 0)
		return r;

	apply_policy(agent);
	if (agent->unadopted == 0)
		kernel_read_all(agent->kernel, forget_if_unknown, agent);
	agent_measure_jobs(agent);
	ledger_connect(agent->ledger);
	system_bus_await_name(agent->bus);
	return 0;
}

void agent_stop(Agent *agent)
{
	agent_measure_jobs(agent);
	ledger_close(agent->ledger);
}
