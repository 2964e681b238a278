/* The kinds of job, and all that differs between them. Other code asks for a trait, not a kind. */
#pragma once

#include "protocol/record.h"

typedef struct JobKind {
	/* A scheduler names the job's owner and gives the job its cores. The scheduler also ends a
	 * job that is stopped or refused, by putting it on hold. */
	bool has_scheduler;
	/* The scheduler's starter runs in the job's cgroup. The starter runs the payload, which is
	 * the job's own program, and helpers such as PreCmd, PostCmd and transfer plugins. */
	bool has_starter;

	/* These words go into the message that tells a user why the job was stopped. */
	const char *stop_verb;
	const char *group_option;
	const char *runtime_option;
} JobKind;

const JobKind *job_kind_of(const Record *record);

/* Which parts of a job are running. A job without a starter is all payload. */
typedef struct JobActivity {
	bool populated; /* The job has a process. */
	bool payload_running;
	bool payload_done; /* The payload has run, and does not run now. */
	bool helpers_running;
	bool suspended; /* The scheduler has frozen the payload, and no helper runs. */
} JobActivity;
