/* The jobs that have not finished. Each report changes all of its node's, so they share one row. */
#pragma once

#include "central/sql/sql.h"
#include "central/store/packing.h"

/* Twice what an agent can run, which leaves room for those of the boot before. */
#define ROSTER_JOBS_MAX 16384

/* One node's row while it is being changed. The caller must have locked the node. */
typedef struct Roster {
	const char *node;
	Attempt **attempts;
	size_t count;
	size_t loaded_count; /* those came from the row, in order; the rest were added */
	bool changed;        /* the caller says so, and else nothing is saved */
} Roster;

void roster_clear(Roster *roster);
#define AUTO_ROSTER __attribute__((cleanup(roster_clear)))

/* `node` must outlive the roster. Of a damaged row it has the jobs before the damage, and counts as
 * changed, so that to save it mends the row. */
int roster_load(Sql *sql, const char *node, Roster *roster, Error *error);

/* Among those that were loaded, or NULL. */
Attempt *roster_find(const Roster *roster, const Record *record);

Attempt *roster_add(Roster *roster, const Record *record);

/* Those that have finished are left out. */
void roster_save(Sql *sql, const Roster *roster);

typedef void RunningVisitor(void *context, const Attempt *job);

/* Visits the pool's running jobs that started before that time, a node after the other, and waits.
 * The visitor must send nothing. */
int running_each(Sql *sql, uint64_t started_before_usec, RunningVisitor *visit, void *context,
		 Error *error);
