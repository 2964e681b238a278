/* This searches the file's bytes for records, because SQL cannot reach the rows behind a damaged
 * page. These are the records recovered from a spool of 20,000, with SQLite 3.40:
 *
 *   damage                  one SELECT   a SELECT for each rowid   this search
 *   the first page                   0                         0        20,000
 *   the table's root page            0                         0        20,000
 *   one interior page            8,974                    17,760        20,000
 *   one leaf page                9,999                    19,995        19,995
 *   the second half cut off          0                     9,975         9,975
 *
 * SQLite's recover extension is not in Debian's library. */
#include "agent/spool/salvage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "agent/spool/prune.h"
#include "agent/spool/spool.h"
#include "common/log.h"
#include "common/text.h"

/* Each record is one piece of JSON inside one page, so it can be found without the other pages. */
#define RECORD_START "{\"node\":"

/* The file is searched in pieces. They overlap by more than a page, so no record is missed. */
#define PIECE_SIZE ((size_t)1 << 20)
#define OVERLAP_SIZE ((size_t)8 << 10)

/* The new spool, while records are put in it. */
typedef struct Salvage {
	sqlite3_stmt *find, *put;
	size_t count;
} Salvage;

static void salvage_clear(Salvage *salvage)
{
	sqlite3_finalize(salvage->find);
	sqlite3_finalize(salvage->put);
}

static int check_integrity(sqlite3 *spool, const char *path, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *check = NULL;

	int r = database_prepare(spool, "PRAGMA integrity_check(1)", &check, error);
	if (r >= 0)
		r = database_step(check, error);
	if (r > 0 && !text_equal(database_text(check, 0), "ok"))
		return fail(error, -EUCLEAN, "%s is damaged", path);
	return r < 0 ? r : 0;
}

static bool is_later(const Record *a, const Record *b)
{
	if (record_is_final(a) != record_is_final(b))
		return record_is_final(a);
	return a->wall_usec + a->cpu_usec > b->wall_usec + b->cpu_usec;
}

static bool parse_record(const char *bytes, size_t size, Record *record)
{
	AUTO_JSON json_t *json = json_loadb(bytes, size, JSON_DISABLE_EOF_CHECK, NULL);

	return record_from_json(json, record, &(Error){ "" }) >= 0;
}

/* Freed pages hold earlier copies of a job's record. */
static int keep_if_latest(Salvage *salvage, const Record *record, Error *error)
{
	Record kept;

	salvage->count++;
	sqlite3_bind_text(salvage->find, 1, record->boot, -1, SQLITE_STATIC);
	sqlite3_bind_int64(salvage->find, 2, (int64_t)record->attempt);
	int r = database_step(salvage->find, error);
	const char *text = r > 0 ? database_text(salvage->find, 0) : "";
	bool is_latest = !parse_record(text, strlen(text), &kept) || is_later(record, &kept);

	sqlite3_reset(salvage->find);
	return r >= 0 && is_latest ? spool_put(salvage->put, record, error) : r;
}

/* A record that starts in the overlap belongs to the next piece. */
static int search_piece(Salvage *salvage, const char *piece, size_t size, Error *error)
{
	const char *end = piece + size, *at = piece;
	Record record;
	int r = 0;

	for (; r >= 0; at++) {
		at = memmem(at, (size_t)(end - at), RECORD_START, strlen(RECORD_START));
		if (!at || (size_t)(at - piece) >= PIECE_SIZE)
			break;
		if (parse_record(at, (size_t)(end - at), &record))
			r = keep_if_latest(salvage, &record, error);
	}
	return r;
}

static int search_file(Salvage *salvage, const char *path, Error *error)
{
	AUTO_FREE char *piece = NEW(char, PIECE_SIZE + OVERLAP_SIZE);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	int r = 0;

	if (fd < 0)
		return errno == ENOENT ? 0 : fail_errno(error, -errno, "Cannot read %s", path);

	for (off_t offset = 0; r >= 0; offset += (off_t)PIECE_SIZE) {
		ssize_t size = pread(fd, piece, PIECE_SIZE + OVERLAP_SIZE, offset);
		if (size <= 0)
			return size == 0 ? 0 : fail_errno(error, -errno, "Cannot read %s", path);
		r = search_piece(salvage, piece, (size_t)size, error);
	}
	return r;
}

/* The files of a salvage. Those up to OLD_WAL are searched. */
enum {
	SPOOL,
	WAL,
	OLD_WAL,
	SHM,
	OLD_SPOOL,
	NEW_SPOOL,
	FILE_COUNT
};

static int fill_spool(sqlite3 *spool, char *const paths[FILE_COUNT], size_t *count, Error *error)
{
	__attribute__((cleanup(salvage_clear))) Salvage salvage = { 0 };

	int r = database_prepare(spool, "SELECT record FROM jobs WHERE boot = ?1 AND attempt = ?2",
				 &salvage.find, error);
	if (r >= 0)
		r = spool_prepare_put(spool, &salvage.put, error);
	for (int file = SPOOL; r >= 0 && file <= OLD_WAL; file++)
		r = search_file(&salvage, paths[file], error);
	*count = salvage.count;
	return r;
}

static int write_spool(char *const paths[FILE_COUNT], size_t *count, Error *error)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = NULL;

	unlink(paths[NEW_SPOOL]);
	int r = spool_open(paths[NEW_SPOOL], &spool, error);
	if (r >= 0)
		r = spool_allow_shrinking(spool, error);
	/* Without a write-ahead log, so that renaming one file moves all records. */
	if (r >= 0)
		r = database_run(spool,
				 "PRAGMA journal_mode = DELETE; PRAGMA cache_size = -8192; BEGIN",
				 error);
	return r < 0 ? r : database_finish(spool, fill_spool(spool, paths, count, error), error);
}

/* Every step can be repeated, in case the agent dies between two. */
static int rebuild(char *const paths[FILE_COUNT], Error *error)
{
	size_t count = 0;

	int r = write_spool(paths, &count, error);
	if (r < 0)
		return r;

	unlink(paths[OLD_SPOOL]);
	unlink(paths[SHM]);
	if (link(paths[SPOOL], paths[OLD_SPOOL]) < 0 ||
	    (rename(paths[WAL], paths[OLD_WAL]) < 0 && errno != ENOENT) ||
	    rename(paths[NEW_SPOOL], paths[SPOOL]) < 0)
		return fail_errno(error, -errno, "Cannot replace %s", paths[SPOOL]);

	log_warning("Salvaged %zu copies of records. The damaged spool is kept as %s", count,
		    paths[OLD_SPOOL]);
	return 0;
}

static int replace_spool(const char *path, Error *error)
{
	static const char *const endings[FILE_COUNT] = { "",     "-wal",     ".damaged-wal",
							 "-shm", ".damaged", ".new" };
	char *paths[FILE_COUNT];

	for (size_t i = 0; i < FILE_COUNT; i++)
		paths[i] = string_format("%s%s", path, endings[i]);
	int r = rebuild(paths, error);
	for (size_t i = 0; i < FILE_COUNT; i++)
		free(paths[i]);
	return r;
}

int spool_open_or_salvage(const char *path, sqlite3 **spool, Error *error)
{
	AUTO(sqlite3_close_v2) sqlite3 *opened = NULL;

	int r = spool_open(path, &opened, error);
	if (r >= 0)
		r = check_integrity(opened, path, error);
	/* On a full disk this can wait for the next start. */
	if (r >= 0 && spool_allow_shrinking(opened, error) < 0)
		log_warning("The spool cannot shrink yet. %s", error->text);
	if (r >= 0)
		*spool = TAKE(opened);
	if (r != -EUCLEAN)
		return r;

	log_error("%s", error->text);
	sqlite3_close_v2(TAKE(opened));
	r = replace_spool(path, error);
	return r < 0 ? r : spool_open(path, spool, error);
}
