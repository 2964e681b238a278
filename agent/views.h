/* What the agent shows of itself, as lines of JSON. The caller frees each. */
#pragma once

#include "agent/agent.h"

/* The unfinished jobs, by id. */
char *view_running_jobs(Agent *agent);

/* The records of all jobs in the agent's hands, as of now. The caller frees them. */
Record *copy_present_records(Agent *agent, size_t *count);

/* These two touch nothing of the agent's, so any thread may call them. The first lists both kinds
 * of jobs by id, and a job that is in both as it is in `present`. */
char *view_records(const Record *present, size_t present_count, const Record *finished,
		   size_t finished_count);
char *view_record(const Record *record);

/* Who may use which group. NULL, with the error, if that cannot be told. */
char *view_access(const Agent *agent, Error *error);

char *view_status(const Agent *agent);

/* The status with the counters that top and the metrics are made from. */
char *view_snapshot(Agent *agent, bool with_jobs);

/* As of the job's last measurement. */
char *view_time_left(const Job *job);
