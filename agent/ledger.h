/* Gets the jobs' records to the spool and from there to central, without blocking the loop. */
#pragma once

#include "agent/agent.h"
#include "agent/boot_time.h"
#include "agent/outbox.h"

typedef struct LedgerHealth {
	Error spool_error; /* each is empty if the last attempt went well */
	Error central_error;
	uint64_t delivered_usec;     /* monotonic; 0 if never */
	uint64_t failing_since_usec; /* the same; 0 if the last report went through */
	bool is_refused;             /* central answered the last report, and would not take it */
	OutboxCounts left;
	uint64_t set_aside;
	BootTime time;
} LedgerHealth;

/* Sets Agent.ledger. */
int ledger_open(Agent *agent, Error *error);

/* After adoption: opens the spool, raises Agent.last_id, and closes the records of the jobs that
 * were not found. Blocks. If it fails the jobs are still looked after, and each report tries again.
 */
void ledger_connect(Ledger *ledger);
bool ledger_is_connected(const Ledger *ledger);

/* Puts every job's record on disk. Blocks. */
void ledger_close(Ledger *ledger);

const LedgerHealth *ledger_health(const Ledger *ledger);

/* Writes the job's record soon. A finished job is then removed. */
void ledger_save(Ledger *ledger, Job *job);

/* `failure` is NULL if all went well. */
typedef void (*ReportHandler)(void *context, const Error *failure);

/* Writes and sends every job's record, as last measured. With `done`, which may be NULL, it also
 * tries the refused records again at once. */
void ledger_report(Ledger *ledger, ReportHandler done, void *context);

/* The same, and then gives up on the records that central still refuses. */
void ledger_write_off(Ledger *ledger, ReportHandler done, void *context);

typedef void (*HistoryHandler)(void *context, const Record *records, size_t count,
			       const Error *failure);

/* Reads the finished job `id`, or with 0 all. When `done` runs, each job is among those read or in
 * Agent.jobs, or both. Fails with -EBUSY if too many such requests wait. */
int ledger_read_history(Ledger *ledger, uint64_t id, HistoryHandler done, void *context,
			Error *error);
