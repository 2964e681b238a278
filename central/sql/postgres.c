/* The driver for PostgreSQL, which sends queries down a pipeline and reads the answers later. */
#include <errno.h>
#include <inttypes.h>
#include <postgresql/libpq-fe.h>
#include <stdio.h>

#include "central/sql/driver.h"
#include "common/text.h"

/* The timeouts keep a central that hangs, or is cut off, from holding up the others for long. */
#define SESSION_SETTINGS                                                                            \
	"SET idle_in_transaction_session_timeout = '20s'; SET lock_timeout = '30s'; SET jit = off;" \
	"SET client_min_messages = error; SET extra_float_digits = 3"

/* Type numbers, which are the same in every database. */
enum {
	OID_INT8 = 20,
	OID_INT4 = 23,
	OID_TEXT = 25,
	OID_FLOAT8 = 701,
	OID_NUMERIC = 1700,
};

DEFINE_AUTO(PGresult, PQclear);

typedef struct Awaited {
	SqlRowHandler on_row;
	void *context;
} Awaited;

typedef struct Link {
	char *connection_string;
	const Schema *schema;
	PGconn *connection; /* NULL after a failure: a new one is sure to be in a known state */
	bool prepared[SQL_QUERIES_MAX];
	Awaited *awaited; /* one for each command in the pipeline */
	size_t awaited_count;
} Link;

static void hang_up(Link *link)
{
	PQfinish(TAKE(link->connection));
	memset(link->prepared, 0, sizeof(link->prepared));
	free(TAKE(link->awaited));
	link->awaited_count = 0;
}

static int fail_link(Link *link, Error *error)
{
	const char *message = PQerrorMessage(link->connection);

	error_format(error, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
	hang_up(link);
	return -EIO;
}

static bool went_well(const PGresult *result)
{
	return PQresultStatus(result) == PGRES_COMMAND_OK ||
	       PQresultStatus(result) == PGRES_TUPLES_OK;
}

static int run_script(Link *link, const char *script, uint64_t *number, Error *error)
{
	AUTO(PQclear) PGresult *result = PQexec(link->connection, script);

	if (!went_well(result))
		return fail_link(link, error);
	if (number)
		*number = strtoull(PQgetvalue(result, 0, 0), NULL, 10);
	return 0;
}

/* Under a lock, since several centrals may start at once. */
static int check_format(Link *link, bool may_upgrade, Error *error)
{
	uint64_t version = 0, newest = 0;

	int r = run_script(link,
			   SESSION_SETTINGS
			   "; BEGIN; SELECT pg_advisory_xact_lock(1, 1);"
			   "CREATE TABLE IF NOT EXISTS cgquota_format (version INTEGER);"
			   "SELECT coalesce(max(version), 0) FROM cgquota_format",
			   &version, error);
	while (link->schema->steps[newest])
		newest++;
	if (r >= 0 && version > newest) {
		hang_up(link);
		return fail(error, -EPROTONOSUPPORT,
			    "The database has format version %" PRIu64
			    " and this release reads up to %" PRIu64 ". Upgrade cgquota.",
			    version, newest);
	}
	if (r >= 0 && version < newest && !may_upgrade) {
		hang_up(link);
		return fail(error, -EPROTONOSUPPORT,
			    "The database has gone back to format version %" PRIu64
			    ". Restart central to upgrade it.",
			    version);
	}

	for (; r >= 0 && version < newest; version++) {
		AUTO_FREE char *step =
			string_format("%s; INSERT INTO cgquota_format VALUES (%" PRIu64 ")",
				      link->schema->steps[version], version + 1);
		r = run_script(link, step, NULL, error);
	}
	return r < 0 ? r : run_script(link, "COMMIT", NULL, error);
}

/* Only an opening may upgrade, since its caller has a part in that. */
static int dial(Link *link, bool may_upgrade, Error *error)
{
	/* What the connection string says overrides what stands before it. */
	const char *keywords[] = { "connect_timeout", "tcp_user_timeout", "application_name",
				   "dbname",          "client_encoding",  NULL };
	const char *values[] = { "10", "20000", "cgquota-central", link->connection_string,
				 "UTF8" };

	link->connection = allocated(PQconnectdbParams(keywords, values, true));
	if (PQstatus(link->connection) != CONNECTION_OK)
		return fail_link(link, error);

	int r = check_format(link, may_upgrade, error);
	if (r >= 0 && !PQenterPipelineMode(link->connection))
		return fail_link(link, error);
	return r;
}

static SqlType type_of(Oid oid)
{
	if (oid == OID_INT8 || oid == OID_INT4)
		return SQL_INTEGER;
	return oid == OID_FLOAT8 || oid == OID_NUMERIC ? SQL_REAL : SQL_TEXT;
}

static void hand_over_rows(const PGresult *result, const Awaited *awaited)
{
	SqlRow row;

	row.count = (size_t)PQnfields(result);
	for (int line = 0; line < PQntuples(result); line++) {
		for (int i = 0; i < (int)row.count; i++) {
			SqlValue *value = &row.at[i];

			row.names[i] = PQfname(result, i);
			*value = (SqlValue){ type_of(PQftype(result, i)),
					     PQgetisnull(result, line, i),
					     .text = PQgetvalue(result, line, i) };
			if (value->type == SQL_INTEGER) {
				value->integer = strtoll(value->text, NULL, 10);
				value->real = (double)value->integer;
			} else if (value->type == SQL_REAL) {
				value->real = strtod(value->text, NULL);
			}
		}
		awaited->on_row(awaited->context, &row);
	}
}

static int link_wait(void *context, Error *error)
{
	Link *link = context;

	if (!PQpipelineSync(link->connection))
		return fail_link(link, error);

	for (size_t i = 0; i < link->awaited_count; i++) {
		AUTO(PQclear) PGresult *result = PQgetResult(link->connection);

		if (!went_well(result))
			return fail_link(link, error);
		if (link->awaited[i].on_row)
			hand_over_rows(result, &link->awaited[i]);
		/* A NULL follows each command's result. */
		PQclear(PQgetResult(link->connection));
	}
	free(TAKE(link->awaited));
	link->awaited_count = 0;

	AUTO(PQclear) PGresult *end = PQgetResult(link->connection);
	return PQresultStatus(end) == PGRES_PIPELINE_SYNC ? 0 : fail_link(link, error);
}

static int run_now(Link *link, const char *command, Error *error)
{
	if (!PQsendQueryParams(link->connection, command, 0, NULL, NULL, NULL, NULL, 0))
		return fail_link(link, error);
	APPEND(link->awaited, link->awaited_count, (Awaited){ 0 });
	return link_wait(link, error);
}

static int link_begin(void *context, bool writes, Error *error)
{
	const char *command = writes ? "BEGIN ISOLATION LEVEL READ COMMITTED"
				     : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
	Link *link = context;

	/* The server may have restarted since the last transaction. */
	if (link->connection && run_now(link, command, error) >= 0)
		return 0;

	int r = dial(link, false, error);
	return r < 0 ? r : run_now(link, command, error);
}

static int link_send(void *context, size_t number, const char *query, const SqlValue *values,
		     size_t count, SqlRowHandler on_row, void *row_context, Error *error)
{
	static const Oid oids[] = {
		[SQL_INTEGER] = OID_INT8, [SQL_REAL] = OID_FLOAT8, [SQL_TEXT] = OID_TEXT
	};
	uint64_t words[SQL_COLUMNS_MAX];
	const char *bytes[SQL_COLUMNS_MAX];
	int lengths[SQL_COLUMNS_MAX], binary[SQL_COLUMNS_MAX];
	Oid types[SQL_COLUMNS_MAX];
	Link *link = context;
	char name[24];

	/* Numbers go as their eight bytes, which spares printing and parsing them. */
	for (size_t i = 0; i < count; i++) {
		words[i] = (uint64_t)values[i].integer;
		if (values[i].type == SQL_REAL)
			memcpy(&words[i], &values[i].real, sizeof(words[i]));
		words[i] = htobe64(words[i]);

		types[i] = oids[values[i].type];
		binary[i] = values[i].type != SQL_TEXT;
		lengths[i] = sizeof(words[i]);
		bytes[i] =
			binary[i] && !values[i].is_null ? (const char *)&words[i] : values[i].text;
	}

	snprintf(name, sizeof(name), "q%zu", number);
	if (!link->prepared[number]) {
		if (!PQsendPrepare(link->connection, name, query, (int)count, types))
			return fail_link(link, error);
		APPEND(link->awaited, link->awaited_count, (Awaited){ 0 });
		link->prepared[number] = true;
	}
	if (!PQsendQueryPrepared(link->connection, name, (int)count, bytes, lengths, binary, 0))
		return fail_link(link, error);
	APPEND(link->awaited, link->awaited_count, ((Awaited){ on_row, row_context }));
	return 0;
}

static void link_roll_back(void *context)
{
	Link *link = context;

	for (size_t i = 0; i < link->awaited_count; i++)
		link->awaited[i].on_row = NULL;
	if (link->connection)
		run_now(link, "ROLLBACK", &(Error){ "" });
}

static void link_close(void *context)
{
	Link *link = context;

	hang_up(link);
	free(link->connection_string);
	free(link);
}

const SqlDriver postgres_driver = {
	link_begin,
	link_send,
	link_wait,
	link_roll_back,
	link_close,
	.lock_query = "SELECT pg_advisory_xact_lock(2, hashtext($1))",
	.shared_lock_query = "SELECT pg_advisory_xact_lock_shared(2, hashtext($1))",
};

int postgres_open(const char *connection_string, const Schema *schema, void **link, Error *error)
{
	Link *opened = NEW(Link, 1);

	*opened = (Link){ string_copy(connection_string), .schema = schema };
	int r = dial(opened, true, error);
	if (r < 0)
		link_close(opened);
	else
		*link = opened;
	return r;
}
