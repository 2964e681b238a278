#include "agent/bus/api.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "agent/bus/admit.h"
#include "agent/bus/caller.h"
#include "agent/bus/history.h"
#include "agent/bus/private_socket.h"
#include "agent/bus/rate_limit.h"
#include "agent/bus/reply.h"
#include "agent/job/review.h"
#include "agent/node/report.h"
#include "agent/view/jobs.h"
#include "agent/view/status.h"
#include "agent/view/strays.h"
#include "cgroup/scope.h"
#include "common/text.h"
#include "os/process.h"
#include "protocol/bus.h"

struct Api {
	Node *node;
	BusObject object;
	SystemBus *bus;
	Admitter admitter;
	History *history;
	uint64_t next_check_usec; /* Until then, users get the status of the last health check. */
};

/* A view returns NULL on failure. */
typedef char *(*View)(const Node *node, Error *error);

/* Sends an answer that grows with the node or the policy. */
static int reply_view(sd_bus_message *call, Api *api, View view)
{
	uid_t uid = 0;
	Error error;

	int r = rate_limit_check_caller(call, &uid, &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	AUTO_FREE char *text = view(api->node, &error);
	return text ? system_bus_reply_text(api->bus, call, uid, text)
		    : reply_failure(call, -EIO, &error);
}

static int list_jobs(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	Api *api = context;
	int all;

	int r = sd_bus_message_read(call, "b", &all);
	if (r < 0)
		return r;
	return all ? history_list_jobs(api->history, call)
		   : reply_view(call, api, view_running_jobs);
}

static int get_job(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	Api *api = context;
	uint64_t id;

	int r = sd_bus_message_read(call, "t", &id);
	if (r < 0 || id == 0)
		return r < 0 ? r : -EINVAL;

	Job *job = jobs_find(&api->node->jobs, id);
	if (!job)
		return history_get_job(api->history, call, id);

	/* `cgquota run` asks as soon as its command has exited, maybe before the event for that. */
	job_review(job);
	job_measure(job);
	AUTO_FREE char *text = view_record(&job->record);
	return sd_bus_reply_method_return(call, "s", text);
}

/* No group's cgroup has a job's prefix. So the first such name in the path is the job's, whatever
 * names the job has given to its own cgroups. */
static int find_job_of_process(const Api *api, pid_t pid, Job **job, Error *error)
{
	static const char prefix[] = "/" JOB_CGROUP_PREFIX;
	AUTO_FREE char *path = process_cgroup(pid);

	if (!path)
		return fail_errno(error, -errno, "Cannot read the caller's cgroup");

	const char *name = text_after(path, SCOPE_CGROUP "/") ? strstr(path, prefix) : NULL;
	*job = name ? jobs_find(&api->node->jobs, strtoull(name + strlen(prefix), NULL, 10)) : NULL;
	if (!*job)
		return fail(error, -ENOENT,
			    "This is not inside a job. For the node's jobs, see: cgquota top");
	return 0;
}

static int get_time_left(sd_bus_message *call, void *api, sd_bus_error *unused)
{
	Job *job = NULL;
	Caller caller;
	Error error;

	int r = caller_identify(call, &caller, &error);
	if (r >= 0)
		r = find_job_of_process(api, caller.pid, &job, &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	job_review(job);
	job_measure(job);
	AUTO_FREE char *text = view_time_left(job);
	return sd_bus_reply_method_return(call, "s", text);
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

static int append_releases(sd_bus_message *reply, const Node *node)
{
	int r = sd_bus_message_open_container(reply, 'a', "(st)");

	for (size_t i = 0; r >= 0 && i < node_release_count(node); i++)
		r = sd_bus_message_append(reply, "(st)", node->sender.releases[i].slot,
					  node->sender.releases[i].claimed);
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

/* Returns a little more than the size of the answer to ListSlots. */
static size_t slots_size(const Node *node)
{
	const size_t per_entry = 128;
	size_t size = 0;
	const Job *job;

	TAILQ_FOREACH (job, &node->jobs.list, link)
		size += per_entry + strlen(job->record.slot) + strlen(job->record.scheduler_job) +
			strlen(job->record.group) + strlen(job->record.reason);
	for (size_t i = 0; i < node->sender.release_count; i++)
		size += per_entry + strlen(node->sender.releases[i].slot);
	return size;
}

static int list_slots(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	const Api *api = context;
	const Node *node = api->node;
	uid_t uid = 0;
	const Job *job;
	Error error;

	int r = rate_limit_check_caller(call, &uid, &error);
	if (r >= 0)
		r = system_bus_count_answer(api->bus, call, uid, slots_size(node), &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	r = sd_bus_message_new_method_return(call, &reply);
	if (r >= 0)
		r = sd_bus_message_append(reply, "b", node_is_ready(node));
	if (r >= 0)
		r = sd_bus_message_open_container(reply, 'a', "(" AGENT_SLOT_FIELDS ")");
	TAILQ_FOREACH (job, &node->jobs.list, link)
		if (r >= 0 && job_has_slot(job))
			r = append_slot(reply, job);
	if (r >= 0)
		r = sd_bus_message_close_container(reply);
	if (r >= 0)
		r = append_releases(reply, node);
	return r < 0 ? r : sd_bus_send(NULL, reply, NULL);
}

static int get_access(sd_bus_message *call, void *api, sd_bus_error *unused)
{
	return reply_view(call, api, view_access);
}

/* "Enforced" must be true now, so this runs the health check. But the check reads every job's
 * cgroup and every process's name, so callers other than root share one check a second. Users can
 * slow the check down by forking, so they also get at most a twentieth of the agent's time. */
static int get_status(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	uint64_t began = now_usec(CLOCK_MONOTONIC);
	Api *api = context;
	uid_t uid = 0;
	Error error;

	if (rate_limit_check_caller(call, &uid, &error) >= 0 &&
	    (uid == 0 || began >= api->next_check_usec)) {
		node_check(api->node);
		api->next_check_usec =
			began + MAX(USEC_PER_SEC, 20 * (now_usec(CLOCK_MONOTONIC) - began));
	}
	return reply_view(call, api, view_status);
}

static int get_snapshot(sd_bus_message *call, void *api, sd_bus_error *unused)
{
	int with_jobs;

	int r = sd_bus_message_read(call, "b", &with_jobs);
	if (r < 0)
		return r;
	return reply_view(call, api, with_jobs ? view_snapshot_with_jobs : view_snapshot);
}

static int list_strays(sd_bus_message *call, void *api, sd_bus_error *unused)
{
	return reply_view(call, api, view_strays);
}

static void reply_when_done(void *context, int result, const Error *error)
{
	AUTO(sd_bus_message_unref) sd_bus_message *call = context;

	reply_outcome(call, result, error);
}

/* This handles both Flush and WriteOff. */
static int flush(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	bool writes_off = text_equal(sd_bus_message_get_member(call), "WriteOff");
	Api *api = context;
	Error error;

	int r = caller_require_root(call, "flush the spool", &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	node_refresh(api->node, true);
	report_start(api->node, &(Flush){ writes_off, reply_when_done, sd_bus_message_ref(call) });
	return 1;
}

static int reload(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	Api *api = context;
	Error error;

	int r = caller_require_root(call, "reload the policy", &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	node_reload(api->node, reply_when_done, sd_bus_message_ref(call));
	return 1;
}

static int set_paused(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	Api *api = context;
	Error error;
	int paused;

	int r = sd_bus_message_read(call, "b", &paused);
	if (r < 0)
		return r;

	r = caller_require_root(call, "pause or resume enforcement", &error);
	if (r >= 0)
		r = node_set_paused(api->node, paused, &error);
	return reply_outcome(call, r, &error);
}

/* Checks that root is calling, and finds the job whose id is the first argument. */
static int read_job(sd_bus_message *call, Api *api, const char *action, Job **job, Error *error)
{
	uint64_t id = 0;

	int r = caller_require_root(call, action, error);
	if (r < 0)
		return r;

	sd_bus_message_read(call, "t", &id);
	*job = jobs_find(&api->node->jobs, id);
	if (*job)
		return 0;
	return fail(error, -ENOENT, "No job %" PRIu64 " is running here. See: cgquota jobs", id);
}

static int extend_job(sd_bus_message *call, void *api, sd_bus_error *unused)
{
	uint64_t usec = 0;
	Error error;
	Job *job;

	int r = read_job(call, api, "extend a job", &job, &error);
	if (r >= 0 && sd_bus_message_read(call, "t", &usec) > 0)
		r = job_extend(job, usec, &error);
	return reply_outcome(call, r, &error);
}

static int kill_job(sd_bus_message *call, void *api, sd_bus_error *unused)
{
	Error error;
	Job *job;

	int r = read_job(call, api, "kill a job", &job, &error);
	if (r >= 0)
		r = job_kill(job, &error);
	return reply_outcome(call, r, &error);
}

/* Each handler checks its own caller, so that a refusal can say why. */
#define ANYONE SD_BUS_VTABLE_UNPRIVILEGED

/* clang-format off */
static const sd_bus_vtable vtable[] = {
	SD_BUS_VTABLE_START(0),
	SD_BUS_METHOD_WITH_ARGS_OFFSET("AdmitCommand",
		SD_BUS_ARGS("h", process, "s", user, "s", group,
			    "t", cpus, "t", max_runtime_usec, "b", nice),
		SD_BUS_RESULT("t", id, "b", refused),
		admit_command, offsetof(Api, admitter), ANYONE),
	SD_BUS_METHOD_WITH_ARGS_OFFSET("AdmitSlot",
		SD_BUS_ARGS("h", process, "s", slot, "s", scheduler_job, "t", activation,
			    "s", owner, "s", local_domain, "s", accounting_group,
			    "t", cpus, "t", max_runtime_usec, "b", nice),
		SD_BUS_RESULT("t", id, "b", refused),
		admit_slot, offsetof(Api, admitter), ANYONE),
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
	SD_BUS_METHOD_WITH_ARGS("WriteOff", SD_BUS_NO_ARGS, SD_BUS_NO_RESULT, flush, ANYONE),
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

int api_open(sd_event *loop, Node *node, Api **api, Error *error)
{
	Api *opened = *api = NEW(Api, 1);

	*opened = (Api){ .node = node, .object = { loop, vtable, opened }, .admitter.node = node };
	int r = system_bus_open(&opened->object, &opened->bus, error);
	if (r >= 0)
		r = worker_start(loop, "directory", &opened->admitter.nss, error);
	if (r >= 0)
		r = history_open(loop, node, opened->bus, &opened->history, error);
	return r < 0 ? r : private_socket_open(&opened->object, error);
}

void api_wait_for_bus(Api *api)
{
	system_bus_wait_for_name(api->bus);
}

void api_emit_signals(Api *api, NodeChanges changes)
{
	if (changes.slots)
		system_bus_emit(api->bus, "SlotsChanged");
	if (changes.access)
		system_bus_emit(api->bus, "AccessChanged");
}
