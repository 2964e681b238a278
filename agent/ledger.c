#include "agent/ledger.h"

#include <errno.h>
#include <malloc.h>
#include <sys/param.h>

#include "agent/api.h"
#include "agent/health.h"
#include "agent/job.h"
#include "agent/salvage.h"
#include "agent/spool.h"
#include "agent/uplink.h"

/* Anyone may ask for the history. Records must not queue for long behind that. */
#define FULL_READS_WAITING_MAX 16

struct Ledger {
	Agent *agent;
	LedgerHealth health;
	sd_event_source *save_soon;
	bool saving;

	/* Two threads, so that a central that hangs delays no write. Each has its own connection.
	 */
	Worker *writer;
	sqlite3 *writer_spool;
	Worker *sender;
	sqlite3 *sender_spool;
	CentralClient central;

	unsigned failures; /* of the sender, in a row */
	uint64_t retry_at_usec;
};

/* One trip through the writer, and for a report then through the sender. */
typedef struct Task {
	Ledger *ledger;
	sqlite3 *writer_spool, *sender_spool; /* NULL if it was not open when the task began */
	uint64_t id;                          /* of the job to read */
	Record *records;
	size_t count;
	NodeStatus node;
	Delivery delivery;
	int result;
	Error error;

	ReportHandler reported;
	HistoryHandler read;
	void *context;
} Task;

static Task *task_new(Ledger *ledger, void *context)
{
	Task *task = NEW(Task, 1);

	task->ledger = ledger;
	task->writer_spool = ledger->writer_spool;
	task->sender_spool = ledger->sender_spool;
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
	if (task->result == -EUCLEAN && task->writer_spool)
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

static void write_records(void *context)
{
	Task *task = context;

	if (task->writer_spool)
		task->result =
			spool_write(task->writer_spool, task->records, task->count, &task->error);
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
	bool was_ready = agent_is_ready(ledger->agent);

	settle_jobs(task);
	if (task->count > 0 && task->writer_spool)
		track(&ledger->health.spool_error, task, "write the spool");
	if (agent_is_ready(ledger->agent) != was_ready)
		api_announce_change(ledger->agent);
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

static void send_records(void *context)
{
	Task *task = context;
	Ledger *ledger = task->ledger;

	task->result = uplink_deliver(task->sender_spool, &ledger->central, &task->node,
				      &task->delivery, &task->error);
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

	track(&health->central_error, task, "report to central");
	health->unsent = delivery->unsent;
	health->set_aside += delivery->set_aside;
	if (task->result >= 0)
		health->delivered_usec = now_usec(CLOCK_MONOTONIC);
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
	return collect_unsaved(ledger, context);
}

void ledger_report(Ledger *ledger, ReportHandler done, void *context)
{
	if (!ledger_is_connected(ledger))
		ledger_connect(ledger);

	Task *task = collect_all(ledger, context);
	task->reported = done;
	worker_submit(ledger->writer, write_records, continue_report, task);
}

static void read_history(void *context)
{
	Task *task = context;

	if (task->writer_spool)
		task->result = spool_read_finished(task->writer_spool, task->id, &task->records,
						   &task->count, &task->error);
}

static void finish_history(void *context)
{
	AUTO(task_free) Task *task = context;

	task->read(task->context, task->records, task->count, task_failure(task));
}

int ledger_read_history(Ledger *ledger, uint64_t id, HistoryHandler done, void *context,
			Error *error)
{
	if (worker_backlog(ledger->writer) >= (id > 0 ? KERNEL_JOBS_MAX : FULL_READS_WAITING_MAX))
		return fail(error, -EBUSY, "Too many requests wait for the spool. Try again.");

	Task *task = task_new(ledger, context);
	task->id = id;
	task->read = done;
	worker_submit(ledger->writer, read_history, finish_history, task);
	return 0;
}

const LedgerHealth *ledger_health(const Ledger *ledger)
{
	return &ledger->health;
}

int ledger_open(Agent *agent, Error *error)
{
	Ledger *ledger = agent->ledger = NEW(Ledger, 1);

	ledger->agent = agent;
	ledger->central.site_path = agent->site_path;
	int r = sd_event_add_defer(agent->loop, &ledger->save_soon, on_save_soon, ledger);
	if (r < 0)
		return fail_errno(error, r, "Cannot set up the event loop");

	r = worker_start(agent->loop, "spool", &ledger->writer, error);
	if (r >= 0)
		r = worker_start(agent->loop, "uplink", &ledger->sender, error);
	return r;
}

static int open_spool(Ledger *ledger, const Task *task, Error *error)
{
	AUTO(sqlite3_close_v2) sqlite3 *writer = NULL;
	Agent *agent = ledger->agent;
	uint64_t last_id;

	int r = spool_open_or_salvage(agent->spool_path, &writer, error);
	if (r >= 0)
		r = spool_last_id(writer, &last_id, error);
	if (r >= 0)
		r = spool_reconcile(writer, task->records, task->count, error);
	if (r >= 0)
		r = spool_open(agent->spool_path, &ledger->sender_spool, error);
	if (r < 0)
		return r;

	agent->last_id = MAX(agent->last_id, last_id);
	ledger->writer_spool = TAKE(writer);
	return 0;
}

void ledger_connect(Ledger *ledger)
{
	AUTO(task_free) Task *task = collect_all(ledger, NULL);

	task->result = open_spool(ledger, task, &task->error);
	settle_jobs(task);
	track(&ledger->health.spool_error, task, "open the spool");
	api_announce_change(ledger->agent);
}

bool ledger_is_connected(const Ledger *ledger)
{
	return ledger->writer_spool != NULL;
}

void ledger_close(Ledger *ledger)
{
	worker_submit(ledger->writer, write_records, finish_save, collect_all(ledger, NULL));
	worker_drain(ledger->writer);
}
