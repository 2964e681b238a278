/* What a record changes in the store: its attempt, its user's charge, and the daily totals. */
#pragma once

#include "central/call.h"
#include "central/running.h"
#include "central/tally.h"

typedef struct Books {
	const Call *call;
	Tally charges;
	Tally days;
} Books;

void books_clear(Books *books);
#define AUTO_BOOKS __attribute__((cleanup(books_clear)))

/* Locks the nodes whose jobs this transaction may change. It sorts the names, so that no two
 * centrals deadlock, and so it comes once and first. */
void books_lock_nodes(Sql *sql, const char **nodes, size_t count);

/* The same for all nodes. */
void books_lock_all(Sql *sql);

/* Replaces the record of `known`, which is in the roster, or is NULL for a new attempt. Returns the
 * attempt. */
Attempt *books_enter(Books *books, Roster *roster, Attempt *known, const Record *record);

/* Ends a running job with what is known of it. */
void books_lose(Books *books, Roster *roster, Attempt *job);

/* Ends those of every other boot. The node would say so itself, unless its spool is gone. If it
 * knows better, that still counts. */
void books_lose_others(Books *books, Roster *roster, const char *spared_boot);

/* Writes the sums. Every central takes the rows in the same order, so that none deadlock. */
void books_close(Books *books);
