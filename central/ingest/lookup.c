#include "central/ingest/lookup.h"

#include "central/store/records.h"

static void take_finished(void *context, const SqlRow *row)
{
	Finding *finding = context;
	Record record;

	record_from_row(row, &record);
	finding->known = roster_add(finding->roster, &record);
}

/* The row says how far retention has gone in the attempt's boot. */
static void take_expired(void *context, const SqlRow *row)
{
	Finding *finding = context;
	const Record *record = finding->record;

	finding->is_expired =
		record->attempt <= (uint64_t)row->at[0].integer &&
		(record_ended_usec(record) <= (uint64_t)row->at[1].integer ||
		 record->admitted_usec + record->wall_usec <= (uint64_t)row->at[2].integer);
}

/* Most entries are of jobs that were running, and need no query. For the others the marks are read
 * after the record, so that one which retention removes meanwhile is seen in either. */
int lookup_attempts(Sql *sql, Roster *roster, const Report *report, size_t first, size_t count,
		    Finding *findings, Error *error)
{
	Entry *const *entries = count > 0 ? report->entries + first : NULL;
	bool asked = false;

	for (size_t i = 0; i < count; i++) {
		const Record *record = &entries[i]->record;

		findings[i] = (Finding){ record, roster, .known = roster_find(roster, record) };
		if (findings[i].known)
			continue;

		if (!entry_repeats_attempt(entries, i))
			records_find(sql, roster->node, record, take_finished, &findings[i]);
		/* A record that was refused is in no total, however old it is by now. */
		if (!report->spool.retry)
			sql_each(sql, take_expired, &findings[i],
				 "SELECT attempt, ended_usec, ended_uptime_usec FROM expired_marks"
				 " WHERE node = $1 AND boot = $2",
				 sql_text(roster->node), sql_text(record->boot));
		asked = true;
	}

	int r = asked ? sql_wait(sql, error) : 0;
	for (size_t i = 0; i < count; i++)
		if (entry_repeats_attempt(entries, i))
			findings[i].known = findings[i - 1].known;
	return r;
}
