/* What a record changes in the store: its attempt, its user's charge, and the daily totals. */
#pragma once

#include "central/handler/call.h"
#include "central/store/half_lives.h"
#include "central/store/running.h"
#include "central/store/totals.h"

/* The name of a lock. No node has this name, as it is not printable. */
#define ALL_NODES "\tall nodes"

typedef struct Books {
	const Call *call;
	HalfLives half_lives;
	Tally charges;
	Tally days;
} Books;

/* Clear them whatever the result. */
int books_open(Books *books, const Call *call, Error *error);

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

/* Ends a running job with what is known of it. If its node later knows better, that counts. */
void books_lose(Books *books, Roster *roster, Attempt *job);

/* Writes the sums. Every central takes the rows in the same order, so that none deadlock. */
void books_close(Books *books);
