/* What a record changes in the store: its own row, its user's charge, and the daily totals. */
#pragma once

#include "central/call.h"
#include "central/tally.h"

typedef struct Books {
	const Call *call;
	Tally charges;
	Tally days;
} Books;

/* Replaces `stored`, which is NULL for a new attempt. Both must live until books_close. */
void books_enter(Books *books, const Record *record, const Record *stored);

/* Writes the sums. Every central takes the rows in the same order, so that none deadlock. */
void books_close(Books *books);
