#include "agent/node/writer.h"

#include <errno.h>
#include <sys/param.h>

#include "agent/spool/salvage.h"
#include "agent/spool/spool.h"

typedef struct Write {
	Writer *writer;
	Record *records;
	size_t count;
	bool has_all_jobs;
	TaskStep done;
	void *context;

	/* The thread sets the rest. */
	bool has_spool;
	uint64_t last_id; /* in the spool, if this write opened it */
	int result;
	Error error;
} Write;

void writer_track_outcome(const Writer *writer, const char *action, const Error *failure, int code,
			  Error *last)
{
	if (code < 0 && !last->text[0])
		log_error("Cannot %s, and will keep trying. %s", action, failure->text);
	if (code >= 0 && last->text[0])
		log_info("Can %s again", action);
	*last = code < 0 ? *failure : (Error){ "" };

	if (code == -EUCLEAN && writer->is_open)
		sd_event_exit(writer->jobs->context.loop, EXIT_FAILURE);
}

static Write *collect_records(Writer *writer, bool all)
{
	Write *write = NEW(Write, 1);
	Job *job;

	/* This result stays if there is no spool to write to. */
	*write = (Write){ writer, .has_all_jobs = all, .result = -EIO, .error = writer->error };
	TAILQ_FOREACH (job, &writer->jobs->list, link)
		if (all || job->needs_spooling) {
			APPEND(write->records, write->count, job->record);
			job->needs_spooling = false;
		}
	writer->jobs->context.changes.records = false;
	return write;
}

/* This closes the record of every job that `write` lacks. */
static int open_spool(Write *write, Error *error)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = NULL;

	int r = spool_open_or_salvage(write->writer->spool_path, &spool, error);
	if (r >= 0)
		r = spool_last_id(spool, &write->last_id, error);
	if (r >= 0)
		r = spool_reconcile(spool, write->records, write->count, error);
	if (r >= 0)
		write->writer->spool = TAKE(spool);
	return r;
}

/* This runs on the thread. */
static void run_write(void *context)
{
	Write *write = context;
	sqlite3 *spool = write->writer->spool;

	if (spool)
		write->result = spool_write(spool, write->records, write->count, &write->error);
	else if (write->has_all_jobs)
		write->result = open_spool(write, &write->error);
	write->has_spool = write->writer->spool != NULL;
}

/* The records are in the order of the jobs, so one pass pairs them. */
static void update_jobs(JobManager *jobs, const Write *write)
{
	Job *next = TAILQ_FIRST(&jobs->list);

	jobs->last_id = MAX(jobs->last_id, write->last_id);
	for (size_t i = 0; i < write->count; i++) {
		const Record *record = &write->records[i];
		Job *job = next;

		while (job && job->record.id != record->id)
			job = TAILQ_NEXT(job, link);
		if (!job)
			continue;

		next = TAILQ_NEXT(job, link);
		/* A failure starts no new write. The next report or change tries again. */
		if (write->result < 0)
			job->needs_spooling = true;
		else if (record->state == JOB_FINISHED && record->cpu_usec == job->record.cpu_usec)
			jobs_retire(jobs, job);
	}
}

static void finish_write(void *context)
{
	AUTO_FREE Write *write = context;
	Writer *writer = write->writer;
	bool tried_to_open = !writer->is_open && write->has_all_jobs;

	update_jobs(writer->jobs, write);
	free(write->records);
	writer->is_open = write->has_spool;
	if (!write->has_all_jobs)
		writer->is_writing_changes = false;
	if (tried_to_open || (write->count > 0 && write->has_spool))
		writer_track_outcome(writer, tried_to_open ? "open the spool" : "write the spool",
				     &write->error, write->result, &writer->error);
	if (write->done)
		write->done(write->context);
}

/* There is one such write at a time, so all that changes meanwhile shares the next fsync. */
void writer_write_changes(Writer *writer)
{
	if (writer->is_writing_changes || !writer->jobs->context.changes.records)
		return;
	writer->is_writing_changes = true;
	worker_submit(writer->worker, run_write, finish_write, collect_records(writer, false));
}

void writer_write_all(Writer *writer, TaskStep done, void *context)
{
	Write *write = collect_records(writer, true);

	write->done = done;
	write->context = context;
	worker_submit(writer->worker, run_write, finish_write, write);
}

void writer_write_all_now(Writer *writer)
{
	writer_write_all(writer, NULL, NULL);
	worker_drain(writer->worker);
}

int writer_init(Writer *writer, JobManager *jobs, const char *spool_path, Error *error)
{
	*writer = (Writer){ .jobs = jobs, .spool_path = spool_path };
	return worker_start(jobs->context.loop, "spool", &writer->worker, error);
}
