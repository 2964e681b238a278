#include "agent/spool/boot_time.h"

#include "common/text.h"

#define TOLERANCE_USEC ((int64_t)USEC_PER_SEC)

int boot_time_load(sqlite3 *spool, const char *boot, BootTime *time, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *query = NULL;

	int r = database_prepare(spool, "SELECT is_settled, began_usec FROM boots WHERE boot = ?1",
				 &query, error);
	if (r < 0)
		return r;

	sqlite3_bind_text(query, 1, boot, -1, SQLITE_STATIC);
	r = database_step(query, error);
	if (r > 0)
		*time = (BootTime){ true, sqlite3_column_int(query, 0),
				    sqlite3_column_int64(query, 1) };
	return r;
}

static int store(sqlite3 *spool, const char *boot, const BootTime *time, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *insert = NULL;

	int r = database_prepare(spool, "REPLACE INTO boots VALUES (?1, ?2, ?3)", &insert, error);
	if (r < 0)
		return r;

	sqlite3_bind_text(insert, 1, boot, -1, SQLITE_STATIC);
	sqlite3_bind_int64(insert, 2, time->began_usec);
	sqlite3_bind_int(insert, 3, time->is_settled);
	return database_step(insert, error);
}

/* All that is known of a boot that never reached central. */
typedef struct UndatedBoot {
	char boot[BOOT_ID_SIZE];
	int64_t began_usec;  /* by the node's date at the start of the job that ended last */
	int64_t length_usec; /* up to that end */
} UndatedBoot;

/* Lists the newest boot first. */
static int list_undated(sqlite3 *spool, const char *current_boot, UndatedBoot **boots,
			size_t *count, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *query = NULL;

	int r = database_prepare(
		spool,
		"SELECT boot, json_extract(record, '$.started_usec') - uptime_usec,"
		" max(uptime_usec + json_extract(record, '$.wall_usec')) FROM jobs"
		" WHERE sent = 0 AND boot <> ?1 AND boot NOT IN (SELECT boot FROM boots)"
		" AND uptime_usec IS NOT NULL AND json_valid(record) GROUP BY boot ORDER BY id DESC",
		&query, error);
	if (r < 0)
		return r;

	sqlite3_bind_text(query, 1, current_boot, -1, SQLITE_STATIC);
	while ((r = database_step(query, error)) > 0) {
		UndatedBoot boot = { .began_usec = sqlite3_column_int64(query, 1),
				     .length_usec = sqlite3_column_int64(query, 2) };

		TEXT_COPY(boot.boot, database_text(query, 0));
		APPEND(*boots, *count, boot);
	}
	return r;
}

/* The boot was between the last delivery and the next boot. Its date may have been right, or as
 * wrong as the current date. If neither guess fits, assume that it ended when the next boot
 * began. */
static int64_t guess_beginning(const UndatedBoot *boot, int64_t earliest_usec, int64_t next_usec,
			       int64_t skew_usec)
{
	const int64_t latest_usec = next_usec - boot->length_usec;
	const int64_t own_usec = boot->began_usec, corrected_usec = own_usec - skew_usec;
	/* Without a delivery there is no lower bound, so the later guess is the more likely one. */
	const bool own_first = earliest_usec > 0 || own_usec > corrected_usec;
	const int64_t guesses[] = { own_first ? own_usec : corrected_usec,
				    own_first ? corrected_usec : own_usec };

	for (size_t i = 0; i < COUNT_OF(guesses); i++)
		if (guesses[i] >= earliest_usec - TOLERANCE_USEC &&
		    guesses[i] <= latest_usec + TOLERANCE_USEC)
			return guesses[i];
	return latest_usec;
}

static int date_earlier_boots(sqlite3 *spool, const char *current_boot, int64_t began_usec,
			      int64_t skew_usec, Error *error)
{
	AUTO_FREE UndatedBoot *boots = NULL;
	int64_t delivered_usec = 0;
	size_t count = 0;

	int r = list_undated(spool, current_boot, &boots, &count, error);
	if (r >= 0)
		r = database_query(
			spool, &delivered_usec, error,
			"SELECT sent_usec FROM jobs WHERE sent > 0 ORDER BY sent DESC LIMIT 1");
	for (size_t i = 0; r >= 0 && i < count; i++) {
		began_usec = guess_beginning(&boots[i], delivered_usec, began_usec, skew_usec);
		r = store(spool, boots[i].boot, &(BootTime){ .began_usec = began_usec }, error);
	}
	return r;
}

/* Central read its clock at some moment between the sending and the answer. */
static bool fits(const TimeSample *sample, int64_t began_usec)
{
	int64_t uptime_usec = (int64_t)sample->pool_usec - began_usec;

	return uptime_usec >= (int64_t)sample->sent_uptime_usec - TOLERANCE_USEC &&
	       uptime_usec <= (int64_t)sample->answered_uptime_usec + TOLERANCE_USEC;
}

int boot_time_update(sqlite3 *spool, const char *boot, const TimeSample *sample, BootTime *time,
		     Error *error)
{
	int64_t by_date = (int64_t)sample->sent_date_usec - (int64_t)sample->sent_uptime_usec;
	int64_t by_answer = (int64_t)sample->pool_usec - (int64_t)sample->answered_uptime_usec;
	bool still_fits = time->is_known && fits(sample, time->began_usec);
	BootTime updated = { true, sample->is_settled, .began_usec = time->began_usec };

	if (still_fits && time->is_settled == sample->is_settled)
		return 0;
	if (!still_fits)
		updated.began_usec = fits(sample, by_date) ? by_date : by_answer;

	/* The current boot is stored last, so that all this is repeated after a crash. */
	int r = time->is_known ? 0
			       : date_earlier_boots(spool, boot, updated.began_usec,
						    by_date - updated.began_usec, error);
	if (r >= 0)
		r = store(spool, boot, &updated, error);
	if (r >= 0)
		*time = updated;
	return r;
}
