/* Shows the node's jobs as JSON. Views only read, and the caller frees what they return. */
#pragma once

#include "agent/node/node.h"

/* Lists the unfinished jobs, by id. */
char *view_running_jobs(const Node *node, Error *error);

/* Returns the records of all jobs that the agent has, as of now. */
Record *view_current_records(const JobManager *jobs, size_t *count);

/* Any thread may call these two. The first lists both arrays of jobs by id. A job that is in both
 * is shown as it is in `current`. */
char *view_records(const Record *current, size_t current_count, const Record *finished,
		   size_t finished_count);
char *view_record(const Record *record);

/* Shows the job as of its last measurement. */
char *view_time_left(const Job *job);

/* Takes `counters`, and adds the rows of `cgquota top` to it. `jobs` is NULL for no rows. */
char *view_with_running_jobs(json_t *counters, const JobManager *jobs);

/* Takes the value, and returns it as one line. */
char *view_to_text(json_t *value);

/* Returns the cap in cores, or null if there is none. */
json_t *view_cap(const Allotment *allotment);
