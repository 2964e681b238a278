/* The threads that run handlers. Each has its own database connection and copy of the policy. */
#pragma once

#include "central/handler/call.h"
#include "central/handler/pool_clock.h"
#include "os/worker.h"
#include "policy/loader/follow.h"

typedef struct Executor {
	bool writes;
	Worker *worker;
	Sql *sql;
	FollowedPolicy policy;
	PoolClock *clock;               /* shared by all executors */
	uint64_t stored_half_life_usec; /* 0 until this executor has stored one */
} Executor;

/* Reads have their own threads, so that no query delays the nodes' reports. */
typedef struct Executors {
	Executor writer;
	Executor admin_reader;  /* for admins, which includes the negotiator feed */
	Executor public_reader; /* for everyone else, whose queries may take any time */
	PoolClock clock;
} Executors;

/* Opens the database, and upgrades it if needed. Clear `executors` even if this fails. */
int executors_start(Executors *executors, sd_event *loop, const char *database,
		    PolicyPaths policy_paths, const char *clock_path, Error *error);
void executors_clear(Executors *executors);

/* Begins a transaction, which the caller ends with sql_end. The caller also sets the call's
 * arguments and peer. Call it on the executor's thread. */
Call executor_begin_call(Executor *executor);

/* Stores the policy's half-life if the database has another. Call it on the writer's thread. */
void executor_store_half_life(Executor *writer);
