/* Bills a record: updates the stored job, its user's charge, and the daily totals. */
#pragma once

#include "central/billing/totals.h"
#include "central/store/running.h"

/* The billing of one transaction. It adds up the changes, so that each row is written once. */
typedef struct Billing {
	Sql *sql;
	uint64_t now_usec;
	HalfLives half_lives;
	Map charges; /* of ChargeTotal */
	Map days;
} Billing;

/* Clear `billing` even if this fails. */
int billing_begin(Billing *billing, Sql *sql, const Policy *policy, uint64_t now_usec,
		  Error *error);

void billing_clear(Billing *billing);
#define AUTO_BILLING __attribute__((cleanup(billing_clear)))

/* `stored` is the attempt in `jobs` that the record updates, or NULL for a new attempt. Returns the
 * attempt. */
Attempt *billing_add_record(Billing *billing, NodeJobs *jobs, Attempt *stored,
			    const Record *record);

/* Ends a running job at its last known usage. A later record from its node still replaces that. */
void billing_end_as_lost(Billing *billing, NodeJobs *jobs, Attempt *job);

/* Writes the charges and the daily totals. The caller saves the nodes' jobs. */
void billing_write(Billing *billing);
