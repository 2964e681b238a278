#include "agent/ledger.h"

#include <errno.h>
#include <malloc.h>
#include <sys/param.h>

#include "agent/api.h"
#include "agent/health.h"
#include "agent/job.h"
#include "agent/spool/salvage.h"
#include "agent/spool/spool.h"
#include "agent/spool/uplink.h"

struct Ledger {
	Agent *agent;
	LedgerHealth health;
	sd_event_source *save_soon;
	bool saving;
	bool is_connected;

	/* Two threads, so that a central that hangs delays no write. Each has its own connection.
	 */
	Worker *writer;
	sqlite3 *writer_spool;
	Worker *sender;
	Uplink uplink;

	unsigned failures; /* of the sender, in a row */
	uint64_t retry_at_usec;
};

/* One trip through the writer, and for a report then through the sender. */
typedef struct Task {
	Ledger *ledger;
	bool has_all_jobs;
	bool has_spool; /* the writer found it open, or opened it */
	bool writes_off;
	uint64_t last_id; /* in the spool, if this task opened it */
	Record *records;
	size_t count;
	NodeStatus node;
	Delivery delivery;
	BootTime time;
	int result;
	Error error;

	ReportHandler reported;
	void *context;
} Task;

static Task *task_new(Ledger *ledger, void *context)
{
	Task *task = NEW(Task, 1);

	task->ledger = ledger;
	task->context = context;
	/* This stands if there is no spool to try. */
	task->result = -EIO;
	task->error = ledger->health.spool_error;
	return task;
}

static void task_free(Task *task)
{
	free(task->records);
	free(task->delivery.releases);
	free(task);
}

DEFINE_AUTO(Task, task_free);

static const Error *task_failure(const Task *task)
{
	return task->result < 0 ? &task->error : NULL;
}

/* Logs when trouble begins and when it ends, not each time it is met. */
static void track(Error *standing, const Task *task, const char *what)
{
	if (task->result < 0 && !standing->text[0])
		log_error("Cannot %s, and will keep trying. %s", what, task->error.text);
	if (task->result >= 0 && standing->text[0])
		log_info("Can %s again", what);
	*standing = task->result < 0 ? task->error : (Error){ "" };

	/* The next agent salvages it, while no thread has it open. */
	if (task->result == -EUCLEAN && task->has_spool)
		sd_event_exit(task->ledger->agent->loop, EXIT_FAILURE);
}

static Task *collect_unsaved(Ledger *ledger, void *context)
{
	Task *task = task_new(ledger, context);
	Job *job;

	TAILQ_FOREACH (job, &ledger->agent->jobs, link)
		if (job->unsaved) {
			APPEND(task->records, task->count, job->record);
			job->unsaved = false;
		}
	return task;
}

static int open_spool(Task *task, Error *error)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = NULL;

	int r = spool_open_or_salvage(task->ledger->agent->spool_path, &spool, error);
	if (r >= 0)
		r = spool_last_id(spool, &task->last_id, error);
	if (r >= 0)
		r = spool_reconcile(spool, task->records, task->count, error);
	if (r >= 0)
		task->ledger->writer_spool = TAKE(spool);
	return r;
}

/* To open the spool closes the record of every job that the task lacks. */
static void write_records(void *context)
{
	Task *task = context;
	sqlite3 *spool = task->ledger->writer_spool;

	if (spool)
		task->result = spool_write(spool, task->records, task->count, &task->error);
	else if (task->has_all_jobs)
		task->result = open_spool(task, &task->error);
	task->has_spool = task->ledger->writer_spool != NULL;
}

/* The task's records are in the order of the jobs, so one pass pairs them. */
static void settle_jobs(const Task *task)
{
	Job *job = TAILQ_FIRST(&task->ledger->agent->jobs);

	for (const Record *record = task->records; record < task->records + task->count; record++) {
		Job *match = job;
		while (match && match->record.id != record->id)
			match = TAILQ_NEXT(match, link);
		if (!match)
			continue;

		job = TAILQ_NEXT(match, link);
		if (task->result < 0)
			match->unsaved = true;
		else if (record->state == JOB_FINISHED &&
			 record->cpu_usec == match->record.cpu_usec)
			job_retire(match);
	}
}

static void note_written(const Task *task)
{
	Ledger *ledger = task->ledger;

	settle_jobs(task);
	if (!ledger->is_connected && task->has_all_jobs)
		track(&ledger->health.spool_error, task, "open the spool");
	else if (task->count > 0 && task->has_spool)
		track(&ledger->health.spool_error, task, "write the spool");
	ledger->is_connected = task->has_spool;
	ledger->agent->last_id = MAX(ledger->agent->last_id, task->last_id);
	agent_announce_readiness(ledger->agent);
}

static void finish_save(void *context)
{
	AUTO(task_free) Task *task = context;

	note_written(task);
	task->ledger->saving = false;
	/* After a failure the next report tries again. */
	if (task->result >= 0)
		sd_event_source_set_enabled(task->ledger->save_soon, SD_EVENT_ONESHOT);
}

/* One write at a time: all that changes meanwhile shares the next fsync. */
static int on_save_soon(sd_event_source *source, void *context)
{
	Ledger *ledger = context;

	if (ledger->saving)
		return 0;

	AUTO(task_free) Task *task = collect_unsaved(ledger, NULL);
	if (task->count > 0) {
		ledger->saving = true;
		worker_submit(ledger->writer, write_records, finish_save, TAKE(task));
	}
	return 0;
}

void ledger_save(Ledger *ledger, Job *job)
{
	job->unsaved = true;
	sd_event_source_set_enabled(ledger->save_soon, SD_EVENT_ONESHOT);
}

static int deliver(Task *task, Uplink *uplink, Error *error)
{
	uplink->is_urgent = task->reported != NULL;

	int r = uplink_deliver(uplink, &task->node, &task->delivery, error);
	if (r < 0 || !task->writes_off || task->delivery.left.unbilled == 0)
		return r;

	free(TAKE(task->delivery.releases));
	r = outbox_write_off(uplink->spool, error);
	return r < 0 ? r : uplink_deliver(uplink, &task->node, &task->delivery, error);
}

static void send_records(void *context)
{
	Task *task = context;
	Ledger *ledger = task->ledger;
	Uplink *uplink = &ledger->uplink;

	task->result = 0;
	if (task->has_spool && !uplink->spool)
		task->result = spool_open(ledger->agent->spool_path, &uplink->spool, &task->error);
	if (task->result >= 0)
		task->result = deliver(task, uplink, &task->error);
	if (task->result >= 0)
		task->result = uplink_prune(uplink, &task->error);
	task->time = uplink->time;
}

static void note_delivery(LedgerHealth *health, const Task *task)
{
	uint64_t now = now_usec(CLOCK_MONOTONIC);

	track(&health->central_error, task, "report to central");
	health->is_refused = task->result == -EREMOTEIO;
	health->left = task->delivery.left;
	health->set_aside += task->delivery.set_aside;
	health->time = task->time;
	if (task->result >= 0)
		health->delivered_usec = now;
	if (task->result >= 0 || health->failing_since_usec == 0)
		health->failing_since_usec = task->result < 0 ? now : 0;
}

static void finish_report(void *context)
{
	AUTO(task_free) Task *task = context;
	Ledger *ledger = task->ledger;
	LedgerHealth *health = &ledger->health;
	Delivery *delivery = &task->delivery;

	ledger->failures = task->result < 0 ? ledger->failures + 1 : 0;
	ledger->retry_at_usec = now_usec(CLOCK_MONOTONIC) +
				uplink_backoff_usec(ledger->failures, arc4random() / 0x1p32);
	/* Orders that central can no longer take back do not hold. */
	agent_set_releases(ledger->agent, TAKE(delivery->releases),
			   task->result < 0 ? 0 : delivery->release_count);

	note_delivery(health, task);
	/* A backlog or a burst of jobs must not leave the agent large for good. */
	malloc_trim(0);
	if (task->reported)
		task->reported(task->context, health->spool_error.text[0] ? &health->spool_error
									  : task_failure(task));
}

static void continue_report(void *context)
{
	AUTO(task_free) Task *task = context;
	Ledger *ledger = task->ledger;
	Worker *sender = ledger->sender;

	note_written(task);
	free(TAKE(task->records));
	task->node = agent_describe_node(ledger->agent);
	/* Periodic reports must not pile up behind a central that hangs. */
	if (task->reported ||
	    (worker_backlog(sender) == 0 && now_usec(CLOCK_MONOTONIC) >= ledger->retry_at_usec))
		worker_submit(sender, send_records, finish_report, TAKE(task));
}

static Task *collect_all(Ledger *ledger, void *context)
{
	Job *job;

	TAILQ_FOREACH (job, &ledger->agent->jobs, link)
		job->unsaved = true;

	Task *task = collect_unsaved(ledger, context);
	task->has_all_jobs = true;
	return task;
}

void ledger_report(Ledger *ledger)
{
	worker_submit(ledger->writer, write_records, continue_report, collect_all(ledger, NULL));
}

void ledger_flush(Ledger *ledger, bool writes_off, ReportHandler done, void *context)
{
	Task *task = collect_all(ledger, context);

	task->writes_off = writes_off;
	task->reported = done;
	worker_submit(ledger->writer, write_records, continue_report, task);
}

const LedgerHealth *ledger_health(const Ledger *ledger)
{
	return &ledger->health;
}

int ledger_open(Agent *agent, Error *error)
{
	Ledger *ledger = agent->ledger = NEW(Ledger, 1);

	ledger->agent = agent;
	ledger->uplink.central.site_path = agent->site_path;
	int r = sd_event_add_defer(agent->loop, &ledger->save_soon, on_save_soon, ledger);
	if (r < 0)
		return fail_errno(error, r, "Cannot set up the event loop");

	r = worker_start(agent->loop, "spool", &ledger->writer, error);
	if (r >= 0)
		r = worker_start(agent->loop, "uplink", &ledger->sender, error);
	return r;
}

/* The writer has had no task yet, so its spool is safe to touch here. */
void ledger_connect(Ledger *ledger)
{
	AUTO(task_free) Task *task = collect_all(ledger, NULL);

	write_records(task);
	note_written(task);
	api_announce_change(ledger->agent);
}

bool ledger_is_connected(const Ledger *ledger)
{
	return ledger->is_connected;
}

void ledger_close(Ledger *ledger)
{
	worker_submit(ledger->writer, write_records, finish_save, collect_all(ledger, NULL));
	worker_drain(ledger->writer);
}
