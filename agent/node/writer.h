/* Writes the jobs' records to the spool, on a thread of its own. It then retires finished jobs. */
#pragma once

#include "agent/job/manager.h"
#include "os/database.h"
#include "os/worker.h"

typedef struct Writer {
	JobManager *jobs;
	const char *spool_path;
	bool is_open;
	bool is_writing_changes;
	Error error; /* empty if the last attempt went well */
	Worker *worker;
	sqlite3 *spool; /* belongs to the thread */
} Writer;

int writer_init(Writer *writer, JobManager *jobs, const char *spool_path, Error *error);

/* Starts to write the records that have changed. */
void writer_write_changes(Writer *writer);

/* Starts to write every job's record, and calls `done` after that. If the spool is not open yet,
 * this opens it and closes the records of all jobs that the agent does not have. */
void writer_write_all(Writer *writer, TaskStep done, void *context);

/* Does the same, and blocks. */
void writer_write_all_now(Writer *writer);

/* Stores the outcome of any thread's work on the spool in `last`, and logs when failures begin or
 * end. If the spool is damaged it ends the agent, and the next agent salvages the file. */
void writer_track_outcome(const Writer *writer, const char *action, const Error *failure, int code,
			  Error *last);
