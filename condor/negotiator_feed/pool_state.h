/* Asks the collector and the schedds who holds which slots, and whose jobs are idle. */
#pragma once

#include "common/map.h"
#include "policy/rank/release.h"

/* A name that the negotiator keeps a priority for, and a consumer whose jobs use that name. */
typedef struct SubmitterName {
	const char *submitter;
	const Consumer *consumer;
} SubmitterName;

typedef struct Resources {
	double cpus, memory, disk;
} Resources;

typedef struct ClaimedSlot {
	const char *remote_user;
	Resources if_released; /* the slot's own, and what is free on its partitionable slot */
} ClaimedSlot;

typedef struct PoolState {
	const Policy *policy;
	double pool_cores;
	Consumer **consumers;
	size_t consumer_count;
	Claim *claims;
	size_t claim_count;
	IdleJobs *idle_jobs;
	size_t idle_count;
	SubmitterName *names;
	size_t name_count;
	const char *schedd;         /* one that has idle jobs, or NULL */
	bool has_unknown_submitter; /* the collector has not yet heard of an idle job's submitter */

	Map claimed_slots;    /* a ClaimedSlot for each claim, by the slot's name */
	Map consumers_by_key; /* owns the consumers */
	Map texts;            /* its keys are the strings above */
} PoolState;

/* If no job is idle, this asks no further and the state stays empty. */
int pool_state_read(const Policy *policy, PoolState *pool, Error *error);
void pool_state_clear(PoolState *pool);
