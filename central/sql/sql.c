#include "central/sql/sql.h"

#include <assert.h>

#include "common/text.h"

struct Sql {
	const SqlDriver *driver;
	void *session;
	char *queries[SQL_QUERIES_MAX];
	size_t query_count;
	int result; /* of the transaction so far */
	Error failure;
};

/* Either "postgresql://host/name" or "host=... dbname=...". */
bool sql_is_postgres(const char *location)
{
	return text_after_any_case(location, "postgresql://") ||
	       text_after_any_case(location, "postgres://") ||
	       (location[0] != '/' && strchr(location, '='));
}

int sql_open(const char *location, const SqlSchema *schema, Sql **sql, Error *error)
{
	AUTO(sql_close) Sql *opened = NEW(Sql, 1);

	opened->driver = sql_is_postgres(location) ? &postgres_driver : &sqlite_driver;
	int r = opened->driver->open(location, schema, &opened->session, error);
	if (r >= 0)
		*sql = TAKE(opened);
	return r;
}

void sql_close(Sql *sql)
{
	if (!sql)
		return;
	sql->driver->close(sql->session);
	for (size_t i = 0; i < sql->query_count; i++)
		free(sql->queries[i]);
	free(sql);
}

void sql_begin(Sql *sql, bool writes)
{
	sql->result = sql->driver->begin(sql->session, writes, &sql->failure);
}

void sql_lock(Sql *sql, const char *name)
{
	if (sql->driver->lock_query)
		sql_do(sql, sql->driver->lock_query, sql_text(name));
}

void sql_lock_shared(Sql *sql, const char *name)
{
	if (sql->driver->shared_lock_query)
		sql_do(sql, sql->driver->shared_lock_query, sql_text(name));
}

/* A Map would hash each long query, which made finished jobs cost 6% more CPU time to store. */
static size_t query_number(Sql *sql, const char *query)
{
	for (size_t i = 0; i < sql->query_count; i++)
		if (text_equal(sql->queries[i], query))
			return i;

	assert(sql->query_count < SQL_QUERIES_MAX);
	sql->queries[sql->query_count] = string_copy(query);
	return sql->query_count++;
}

void sql_send(Sql *sql, SqlRowHandler on_row, void *context, const char *query,
	      const SqlValue *values, size_t count)
{
	assert(count <= SQL_COLUMNS_MAX);
	if (sql->result >= 0)
		sql->result = sql->driver->send(sql->session, query_number(sql, query), query,
						values, count, on_row, context, &sql->failure);
}

int sql_wait(Sql *sql, Error *error)
{
	if (sql->result >= 0)
		sql->result = sql->driver->wait(sql->session, &sql->failure);
	if (sql->result < 0)
		*error = sql->failure;
	return sql->result;
}

int sql_end(Sql *sql, int result, Error *error)
{
	if (result >= 0) {
		sql_send(sql, NULL, NULL, "COMMIT", NULL, 0);
		result = sql_wait(sql, error);
	}
	if (result < 0)
		sql->driver->roll_back(sql->session);
	return result;
}

void sql_take_count(void *count, const SqlRow *row)
{
	if (!row->at[0].is_null)
		*(uint64_t *)count = (uint64_t)row->at[0].integer;
}

static json_t *value_to_json(const SqlValue *value)
{
	if (value->is_null)
		return json_null();
	if (value->type == SQL_TEXT)
		return json_string(value->text);
	return value->type == SQL_REAL ? json_real(value->real) : json_integer(value->integer);
}

void sql_take_object(void *array, const SqlRow *row)
{
	json_t *object = allocated(json_object());

	for (size_t i = 0; i < row->count; i++)
		json_object_set_new_nocheck(object, row->names[i], value_to_json(&row->at[i]));
	json_array_append_new(array, object);
}
