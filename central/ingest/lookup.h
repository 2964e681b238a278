/* Finds what the store has of the attempts in a report. */
#pragma once

#include "central/ingest/parse.h"
#include "central/store/running.h"

typedef struct Finding {
	const Record *record; /* as reported */
	Roster *roster;
	Attempt *known;  /* in the roster, or NULL */
	bool is_expired; /* if not known: it is in the totals, and retention has removed its record
			  */
} Finding;

/* Looks under the roster's node, whichever the entries name, and adds the finished attempts to the
 * roster. That is for `count` entries from `first` on, and `findings` has room for as many. */
int lookup_attempts(Sql *sql, Roster *roster, const Report *report, size_t first, size_t count,
		    Finding *findings, Error *error);

static inline bool entry_repeats_attempt(Entry *const *entries, size_t i)
{
	return i > 0 && record_compare_attempts(&entries[i - 1]->record, &entries[i]->record) == 0;
}
