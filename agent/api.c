#include "agent/api.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "agent/admit.h"
#include "agent/caller.h"
#include "agent/health.h"
#include "agent/history.h"
#include "agent/ledger.h"
#include "agent/measure.h"
#include "agent/reply.h"
#include "agent/review.h"
#include "agent/startd_files.h"
#include "agent/strays.h"
#include "agent/system_bus.h"
#include "agent/views.h"
#include "cgroup/scope.h"
#include "common/text.h"
#include "os/process.h"
#include "protocol/bus.h"

/* NULL, with the error, if it cannot be made. */
typedef char *(*ViewMaker)(Agent *agent, uid_t uid, Error *error);

/* For the answers that grow with the node or the policy. */
static int reply_view(sd_bus_message *call, Agent *agent, ViewMaker make)
{
	uid_t uid = 0;
	Error error;

	int r = reply_check_ration(call, &uid, &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	AUTO_FREE char *text = make(agent, uid, &error);
	return text ? reply_text(agent, call, uid, text) : reply_failure(call, -EIO, &error);
}

static int reply_about_job(sd_bus_message *call, char *taken)
{
	AUTO_FREE char *text = taken;

	return sd_bus_reply_method_return(call, "s", text);
}

static Job *find_job(const Agent *agent, uint64_t id)
{
	Job *job;

	TAILQ_FOREACH (job, &agent->jobs, link)
		if (job->record.id == id)
			return job;
	return NULL;
}

static char *make_running_jobs(Agent *agent, uid_t uid, Error *error)
{
	return view_running_jobs(agent);
}

static int list_jobs(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	Agent *agent = context;
	int all;

	int r = sd_bus_message_read(call, "b", &all);
	if (r < 0)
		return r;
	return all ? history_list_jobs(agent->history, call)
		   : reply_view(call, agent, make_running_jobs);
}

static int get_job(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	Agent *agent = context;
	uint64_t id;

	int r = sd_bus_message_read(call, "t", &id);
	if (r < 0 || id == 0)
		return r < 0 ? r : -EINVAL;

	Job *job = find_job(agent, id);
	if (!job)
		return history_get_job(agent->history, call, id);
	job_review(job);
	job_measure(job);
	return reply_about_job(call, view_record(&job->record));
}

/* The kernel's word on where the process is. No group's cgroup has a job's prefix, so the first
 * such name is the job's, whatever the job has called the cgroups that it made below. */
static int find_job_of_process(const Agent *agent, pid_t pid, Job **job, Error *error)
{
	static const char prefix[] = "/" JOB_CGROUP_PREFIX;
	AUTO_FREE char *path = process_cgroup(pid);

	if (!path)
		return fail_errno(error, -errno, "Cannot read the caller's cgroup");

	const char *name = text_after(path, SCOPE_CGROUP "/") ? strstr(path, prefix) : NULL;
	*job = name ? find_job(agent, strtoull(name + strlen(prefix), NULL, 10)) : NULL;
	if (!*job)
		return fail(error, -ENOENT,
			    "This is not inside a job. For the node's jobs, see: cgquota top");
	return 0;
}

static int get_time_left(sd_bus_message *call, void *agent, sd_bus_error *unused)
{
	Job *job = NULL;
	Caller caller;
	Error error;

	int r = caller_identify(call, &caller, &error);
	if (r >= 0)
		r = find_job_of_process(agent, caller.pid, &job, &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	job_review(job);
	job_measure(job);
	return reply_about_job(call, view_time_left(job));
}

static int append_slot(sd_bus_message *reply, const Job *job)
{
	const Record *record = &job->record;

	return sd_bus_message_append(reply, "(" AGENT_SLOT_FIELDS ")", record->slot,
				     record->scheduler_job, job->saved.activation, record->group,
				     record->started_usec, job->runtime_in_force_usec,
				     job_awaits_hold(job) ? end_reason_names[record->end_reason]
							  : "",
				     job->record.reason);
}

static int append_releases(sd_bus_message *reply, const Agent *agent)
{
	int r = sd_bus_message_open_container(reply, 'a', "(st)");

	for (size_t i = 0; r >= 0 && !agent->paused && i < agent->release_count; i++)
		r = sd_bus_message_append(reply, "(st)", agent->releases[i].slot,
					  agent->releases[i].claimed);
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

/* A little more than ListSlots takes. */
static size_t slots_size(const Agent *agent)
{
	const size_t per_entry = 128;
	size_t size = 0;
	const Job *job;

	TAILQ_FOREACH (job, &agent->jobs, link)
		size += per_entry + strlen(job->record.slot) + strlen(job->record.scheduler_job) +
			strlen(job->record.group) + strlen(job->record.reason);
	for (size_t i = 0; i < agent->release_count; i++)
		size += per_entry + strlen(agent->releases[i].slot);
	return size;
}

static int list_slots(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	Agent *agent = context;
	const Job *job;
	uid_t uid = 0;
	Error error;

	int r = reply_check_ration(call, &uid, &error);
	if (r >= 0)
		r = reply_count(agent, call, uid, slots_size(agent), &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	r = sd_bus_message_new_method_return(call, &reply);
	if (r >= 0)
		r = sd_bus_message_append(reply, "b", agent_is_ready(agent));
	if (r >= 0)
		r = sd_bus_message_open_container(reply, 'a', "(" AGENT_SLOT_FIELDS ")");
	TAILQ_FOREACH (job, &agent->jobs, link)
		if (r >= 0 && job_has_slot(job))
			r = append_slot(reply, job);
	if (r >= 0)
		r = sd_bus_message_close_container(reply);
	if (r >= 0)
		r = append_releases(reply, agent);
	return r < 0 ? r : sd_bus_send(NULL, reply, NULL);
}

static char *make_access(Agent *agent, uid_t uid, Error *error)
{
	return view_access(agent, error);
}

static int get_access(sd_bus_message *call, void *agent, sd_bus_error *unused)
{
	return reply_view(call, agent, make_access);
}

/* "Enforced" must be true of now, not of the last time anyone looked. But a look reads every job's
 * cgroup and every process's name, so callers other than root share one a second. Users can make it
 * slow by forking, and then it gets no more than a twentieth of the time. */
static char *make_status(Agent *agent, uid_t uid, Error *error)
{
	static uint64_t stale_at_usec;
	uint64_t began = now_usec(CLOCK_MONOTONIC);

	if (uid == 0 || began >= stale_at_usec) {
		agent_check_health(agent);
		stale_at_usec = began + MAX(USEC_PER_SEC, 20 * (now_usec(CLOCK_MONOTONIC) - began));
	}
	return view_status(agent);
}

static int get_status(sd_bus_message *call, void *agent, sd_bus_error *unused)
{
	return reply_view(call, agent, make_status);
}

static char *make_snapshot(Agent *agent, uid_t uid, Error *error)
{
	return view_snapshot(agent, false);
}

static char *make_snapshot_with_jobs(Agent *agent, uid_t uid, Error *error)
{
	return view_snapshot(agent, true);
}

static int get_snapshot(sd_bus_message *call, void *agent, sd_bus_error *unused)
{
	int with_jobs;

	int r = sd_bus_message_read(call, "b", &with_jobs);
	if (r < 0)
		return r;
	return reply_view(call, agent, with_jobs ? make_snapshot_with_jobs : make_snapshot);
}

static char *make_strays(Agent *agent, uid_t uid, Error *error)
{
	AUTO_JSON json_t *view = NULL;

	return strays_view(agent->kernel, &view, error) < 0 ? NULL : json_to_text(view);
}

static int list_strays(sd_bus_message *call, void *agent, sd_bus_error *unused)
{
	return reply_view(call, agent, make_strays);
}

static void on_flushed(void *context, const Error *failure)
{
	AUTO(sd_bus_message_unref) sd_bus_message *call = context;

	reply_outcome(call, failure ? -EIO : 0, failure);
}

static int start_flush(sd_bus_message *call, Agent *agent, bool writes_off)
{
	Error error;

	int r = caller_require_root(call, "flush the spool", &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	agent_read_machine(agent);
	agent_review_jobs(agent);
	agent_measure_jobs(agent);
	ledger_flush(agent->ledger, writes_off, on_flushed, sd_bus_message_ref(call));
	return 1;
}

static int flush(sd_bus_message *call, void *agent, sd_bus_error *unused)
{
	return start_flush(call, agent, false);
}

static int write_off(sd_bus_message *call, void *agent, sd_bus_error *unused)
{
	return start_flush(call, agent, true);
}

static void on_reloaded(void *context, int result, const Error *error)
{
	AUTO(sd_bus_message_unref) sd_bus_message *call = context;

	reply_outcome(call, result, error);
}

static int reload(sd_bus_message *call, void *agent, sd_bus_error *unused)
{
	Error error;

	int r = caller_require_root(call, "reload the policy", &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	agent_reload(agent, on_reloaded, sd_bus_message_ref(call));
	return 1;
}

static int set_paused(sd_bus_message *call, void *agent, sd_bus_error *unused)
{
	Error error;
	int paused;

	int r = sd_bus_message_read(call, "b", &paused);
	if (r < 0)
		return r;

	r = caller_require_root(call, "pause or resume enforcement", &error);
	if (r >= 0)
		r = agent_set_paused(agent, paused, &error);
	return reply_outcome(call, r, &error);
}

/* For a method of root's whose first argument is a job's id. */
static int read_job(sd_bus_message *call, Agent *agent, const char *action, Job **job, Error *error)
{
	uint64_t id = 0;

	int r = caller_require_root(call, action, error);
	if (r < 0)
		return r;

	sd_bus_message_read(call, "t", &id);
	*job = find_job(agent, id);
	if (*job)
		return 0;
	return fail(error, -ENOENT, "No job %" PRIu64 " is running here. See: cgquota jobs", id);
}

static int extend_job(sd_bus_message *call, void *agent, sd_bus_error *unused)
{
	uint64_t usec = 0;
	Error error;
	Job *job;

	int r = read_job(call, agent, "extend a job", &job, &error);
	if (r >= 0 && sd_bus_message_read(call, "t", &usec) > 0)
		r = job_extend(job, usec, &error);
	return reply_outcome(call, r, &error);
}

static int kill_job(sd_bus_message *call, void *agent, sd_bus_error *unused)
{
	Error error;
	Job *job;

	int r = read_job(call, agent, "kill a job", &job, &error);
	if (r >= 0)
		r = job_kill(job, &error);
	return reply_outcome(call, r, &error);
}

/* Each handler checks its own caller, so that a refusal can say why. */
#define ANYONE SD_BUS_VTABLE_UNPRIVILEGED

/* clang-format off */
static const sd_bus_vtable vtable[] = {
	SD_BUS_VTABLE_START(0),
	SD_BUS_METHOD_WITH_ARGS("AdmitCommand",
		SD_BUS_ARGS("h", process, "s", user, "s", group,
			    "t", cpus, "t", max_runtime_usec, "b", nice),
		SD_BUS_RESULT("t", id, "b", refused), admit_command, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("AdmitSlot",
		SD_BUS_ARGS("h", process, "s", slot, "s", scheduler_job, "t", activation,
			    "s", owner, "s", local_domain, "s", accounting_group,
			    "t", cpus, "t", max_runtime_usec, "b", nice),
		SD_BUS_RESULT("t", id, "b", refused), admit_slot, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("ListJobs",
		SD_BUS_ARGS("b", all), SD_BUS_RESULT("s", json), list_jobs, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("ListSlots",
		SD_BUS_NO_ARGS,
		SD_BUS_RESULT("b", ready, "a(" AGENT_SLOT_FIELDS ")", slots, "a(st)", releases),
		list_slots, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("GetJob",
		SD_BUS_ARGS("t", id), SD_BUS_RESULT("s", json), get_job, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("GetAccess",
		SD_BUS_NO_ARGS, SD_BUS_RESULT("s", json), get_access, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("GetStatus",
		SD_BUS_NO_ARGS, SD_BUS_RESULT("s", json), get_status, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("GetSnapshot",
		SD_BUS_ARGS("b", with_jobs), SD_BUS_RESULT("s", json), get_snapshot, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("GetTimeLeft",
		SD_BUS_NO_ARGS, SD_BUS_RESULT("s", json), get_time_left, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("ListStrays",
		SD_BUS_NO_ARGS, SD_BUS_RESULT("s", json), list_strays, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("Flush", SD_BUS_NO_ARGS, SD_BUS_NO_RESULT, flush, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("WriteOff", SD_BUS_NO_ARGS, SD_BUS_NO_RESULT, write_off, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("Reload", SD_BUS_NO_ARGS, SD_BUS_NO_RESULT, reload, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("SetPaused",
		SD_BUS_ARGS("b", paused), SD_BUS_NO_RESULT, set_paused, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("Extend",
		SD_BUS_ARGS("t", id, "t", usec), SD_BUS_NO_RESULT, extend_job, ANYONE),
	SD_BUS_METHOD_WITH_ARGS("Kill", SD_BUS_ARGS("t", id), SD_BUS_NO_RESULT, kill_job, ANYONE),
	SD_BUS_SIGNAL("SlotsChanged", "", 0),
	SD_BUS_SIGNAL("AccessChanged", "", 0),
	SD_BUS_VTABLE_END,
};
/* clang-format on */

int api_serve(Agent *agent, sd_bus *bus, int priority)
{
	/* An agent that stops must not wait for a peer to read. */
	int r = sd_bus_set_close_on_exit(bus, false);
	if (r >= 0)
		r = sd_bus_add_object_vtable(bus, NULL, AGENT_OBJECT, AGENT_INTERFACE, vtable,
					     agent);
	return r < 0 ? r : sd_bus_attach_event(bus, agent->loop, priority);
}

void api_announce_change(Agent *agent)
{
	agent->announced_ready = agent_is_ready(agent);
	startd_files_renew_slots(agent->startd_files);
	system_bus_emit(agent->bus, "SlotsChanged");
}

void api_announce_access_change(Agent *agent)
{
	startd_files_renew_access(agent->startd_files);
	system_bus_emit(agent->bus, "AccessChanged");
}
