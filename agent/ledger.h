/* Gets the jobs' records to the spool and from there to central, without blocking the loop. */
#pragma once

#include "agent/agent.h"
#include "agent/spool/boot_time.h"
#include "agent/spool/outbox.h"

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

/* Writes and sends every job's record, as last measured. */
void ledger_report(Ledger *ledger);

/* `failure` is NULL if all went well. */
typedef void (*ReportHandler)(void *context, const Error *failure);

/* The same at once, and with the refused records. With `writes_off` it then gives up on those that
 * central still refuses. */
void ledger_flush(Ledger *ledger, bool writes_off, ReportHandler done, void *context);
