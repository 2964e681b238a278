/* Adds up usage and charges in memory. The totals are the values of a Map. */
#pragma once

#include "central/billing/half_lives.h"
#include "central/store/packing.h"
#include "common/map.h"

/* A smaller charge counts as none. This keeps clear of underflow, which is an error in PostgreSQL.
 */
#define CHARGE_MIN_CORE_SECONDS 1e-9

typedef struct UsageTotal {
	double jobs;
	double cpu_seconds;
	double allocated_core_seconds;
	double charged_core_seconds;
} UsageTotal;

/* The charge of one user in one group. */
typedef struct ChargeTotal {
	double core_seconds;
	double running_cores;
	uint64_t last_ran_usec;
	const char *user;
	char group[];
} ChargeTotal;

/* The fraction of a job's wall time that lies in a period. The job must have run in that period. */
double job_fraction_in(const Record *record, Period period);

/* Adds that fraction of the job's times. The caller counts the job. */
void totals_add_usage(UsageTotal *total, const Record *record, double fraction);

/* Returns the user's total in that group, and first adds an empty one if there is none. */
ChargeTotal *totals_ensure_charge(Map *charges, const char *group, const char *user);

/* Adds the job's unsettled charge, decayed up to now, to its user's total. Returns that total. */
ChargeTotal *totals_add_charge(Map *charges, const Attempt *job, const HalfLives *half_lives,
			       uint64_t now_usec);

/* Returns the map's values in the order of their keys, followed by NULL. The caller frees the
 * array. */
void **totals_sorted(const Map *totals);
