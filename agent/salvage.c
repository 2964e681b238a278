#include "agent/salvage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "agent/spool.h"
#include "common/log.h"
#include "common/text.h"

/* Each record is one piece of JSON inside one page, so it can be found whatever became of the rest.
 */
#define RECORD_START "{\"node\":"

typedef struct Finds {
	Record *records;
	size_t count;
} Finds;

static int check_whole(sqlite3 *spool, const char *path, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *check = NULL;

	int r = database_prepare(spool, "PRAGMA integrity_check(1)", &check, error);
	if (r >= 0)
		r = database_step(check, error);
	if (r > 0 && !text_equal(database_text(check, 0), "ok"))
		return fail(error, -EUCLEAN, "%s is damaged", path);
	return r;
}

static void search_bytes(const char *bytes, size_t size, Finds *finds)
{
	const char *end = bytes + size;

	for (; (bytes = memmem(bytes, (size_t)(end - bytes), RECORD_START, strlen(RECORD_START)));
	     bytes++) {
		AUTO_JSON json_t *json =
			json_loadb(bytes, (size_t)(end - bytes), JSON_DISABLE_EOF_CHECK, NULL);
		Record record;

		if (record_from_json(json, &record, &(Error){ "" }) >= 0)
			APPEND(finds->records, finds->count, record);
	}
}

static int search_file(const char *path, Finds *finds, Error *error)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status = { 0 };

	if (fd < 0 ? errno == ENOENT : fstat(fd, &status) == 0 && status.st_size == 0)
		return 0;

	size_t size = (size_t)status.st_size;
	char *bytes = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return fail_errno(error, -errno, "Cannot read %s", path);
	search_bytes(bytes, size, finds);
	munmap(bytes, size);
	return 0;
}

static int compare_counts(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Freed pages hold earlier copies. The latest of each job comes last, and so is the one that stays.
 */
static int compare_records(const void *left, const void *right)
{
	const Record *a = left, *b = right;
	int order = compare_counts(a->id, b->id);

	if (order == 0)
		order = compare_counts(record_is_final(a), record_is_final(b));
	return order != 0 ? order
			  : compare_counts(a->wall_usec + a->cpu_usec, b->wall_usec + b->cpu_usec);
}

static int write_spool(const char *path, Finds *finds, Error *error)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = NULL;

	if (finds->count > 0)
		qsort(finds->records, finds->count, sizeof(Record), compare_records);
	int r = spool_open(path, &spool, error);
	if (r >= 0)
		r = spool_write(spool, finds->records, finds->count, error);
	/* So that the one file holds it all. */
	return r < 0 ? r : database_run(spool, "PRAGMA journal_mode = DELETE", error);
}

enum {
	SPOOL,
	LOG,
	OLD_LOG,
	SHARED,
	OLD_SPOOL,
	NEW_SPOOL,
	FILE_COUNT
};

/* Every step can be done again, should the agent die between two. */
static int rebuild(char *const paths[FILE_COUNT], Error *error)
{
	Finds finds = { 0 };
	int r = 0;

	unlink(paths[NEW_SPOOL]);
	for (int file = SPOOL; r >= 0 && file <= OLD_LOG; file++)
		r = search_file(paths[file], &finds, error);
	if (r >= 0)
		r = write_spool(paths[NEW_SPOOL], &finds, error);
	free(finds.records);
	if (r < 0)
		return r;

	unlink(paths[OLD_SPOOL]);
	unlink(paths[SHARED]);
	if (link(paths[SPOOL], paths[OLD_SPOOL]) < 0 ||
	    (rename(paths[LOG], paths[OLD_LOG]) < 0 && errno != ENOENT) ||
	    rename(paths[NEW_SPOOL], paths[SPOOL]) < 0)
		return fail_errno(error, -errno, "Cannot replace %s", paths[SPOOL]);

	log_warning("Salvaged %zu copies of records. The damaged spool is kept as %s", finds.count,
		    paths[OLD_SPOOL]);
	return 0;
}

static int salvage(const char *path, Error *error)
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
		r = check_whole(opened, path, error);
	if (r >= 0)
		*spool = TAKE(opened);
	if (r != -EUCLEAN)
		return r;

	log_error("%s", error->text);
	sqlite3_close_v2(TAKE(opened));
	r = salvage(path, error);
	return r < 0 ? r : spool_open(path, spool, error);
}
