#include "central/usage.h"

#include <errno.h>

#include "common/text.h"

static const struct {
	const char *by;
	const char *name;
	const char *key;
} groupings[] = {
	{ "group", "\"group\"", "\"group\"" },
	{ "user", "\"user\"", "\"user\"" },
	{ "node", "node", "node" },
	{ "job", "node || '/' || id", "node, id, boot, attempt" },
};

static json_t *column_to_json(sqlite3_stmt *query, int column)
{
	switch (sqlite3_column_type(query, column)) {
	case SQLITE_INTEGER:
		return json_integer(sqlite3_column_int64(query, column));
	case SQLITE_FLOAT:
		return json_real(sqlite3_column_double(query, column));
	case SQLITE_TEXT:
		return json_string(database_text(query, column));
	default:
		return json_null();
	}
}

/* {"rows": [...]}, each row an object keyed by the query's column names. */
static int query_to_view(sqlite3_stmt *query, json_t **view, Error *error)
{
	AUTO_JSON json_t *rows = allocated(json_array());
	int r;

	while ((r = database_step(query, error)) > 0) {
		json_t *row = allocated(json_object());
		for (int i = 0; i < sqlite3_column_count(query); i++)
			json_object_set_new(row, sqlite3_column_name(query, i),
					    column_to_json(query, i));
		json_array_append_new(rows, row);
	}
	if (r >= 0)
		*view = allocated(json_pack("{sO}", "rows", rows));
	return r;
}

int usage_totals(Store *store, const char *by, uint64_t since_usec, json_t **view, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *query = NULL;
	size_t i = 0;

	while (i < COUNT_OF(groupings) && !text_equal(groupings[i].by, by))
		i++;
	if (i == COUNT_OF(groupings))
		return fail(error, -EINVAL,
			    "Usage is by group, user, node or job, not by \"%.64s\"", by);

	AUTO_FREE char *sql = string_format(
		"SELECT %s AS name, count(*) AS jobs,"
		"  total(part * cpu_usec) / 1e6 AS cpu_seconds,"
		"  total(part * cpus * wall_usec) / 1e6 AS allocated_core_seconds,"
		"  total(part * charged_core_seconds) AS charged_core_seconds"
		" FROM (SELECT *, CASE WHEN started_usec >= ?1 THEN 1.0"
		"    ELSE (started_usec + wall_usec - ?1) * 1.0 / wall_usec END AS part"
		"  FROM records WHERE started_usec + wall_usec >= ?1)"
		" GROUP BY %s ORDER BY %s",
		groupings[i].name, groupings[i].key, groupings[i].key);
	int r = database_prepare(store_database(store), sql, &query, error);
	if (r < 0)
		return r;

	sqlite3_bind_int64(query, 1, (int64_t)since_usec);
	return query_to_view(query, view, error);
}

int usage_set_aside(Store *store, json_t **view, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *query = NULL;

	int r = database_prepare(store_database(store),
				 "SELECT number, received_usec / 1000000 AS received, cause, record"
				 " FROM set_aside ORDER BY number",
				 &query, error);
	return r < 0 ? r : query_to_view(query, view, error);
}
