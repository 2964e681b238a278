/* The driver for PostgreSQL, which sends queries down a pipeline and reads the answers later. */
#include <errno.h>
#include <inttypes.h>
#include <postgresql/libpq-fe.h>
#include <stdio.h>

#include "central/sql/driver.h"
#include "common/memory.h"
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

typedef struct Pending {
	SqlRowHandler on_row;
	void *context;
} Pending;

typedef struct Session {
	const char *connection_string;
	const char *const *steps; /* of the schema */
	PGconn *connection;       /* closed after any failure, to get back to a known state */
	bool prepared[SQL_QUERIES_MAX];
	Pending *pending; /* one for each command in the pipeline */
	size_t pending_count;
} Session;

static void disconnect(Session *session)
{
	PQfinish(TAKE(session->connection));
	memset(session->prepared, 0, sizeof(session->prepared));
	free(TAKE(session->pending));
	session->pending_count = 0;
}

static int fail_session(Session *session, Error *error)
{
	const char *message = PQerrorMessage(session->connection);

	error_format(error, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
	disconnect(session);
	return -EIO;
}

static bool succeeded(const PGresult *result)
{
	return PQresultStatus(result) == PGRES_COMMAND_OK ||
	       PQresultStatus(result) == PGRES_TUPLES_OK;
}

static int run_script(Session *session, const char *script, uint64_t *number, Error *error)
{
	AUTO(PQclear) PGresult *result = PQexec(session->connection, script);

	if (!succeeded(result))
		return fail_session(session, error);
	if (number)
		*number = strtoull(PQgetvalue(result, 0, 0), NULL, 10);
	return 0;
}

/* This takes a lock, because several centrals may start at once. */
static int check_format(Session *session, bool may_upgrade, Error *error)
{
	uint64_t version = 0, newest = 0;

	int r = run_script(session,
			   SESSION_SETTINGS
			   "; BEGIN; SELECT pg_advisory_xact_lock(1, 1);"
			   "CREATE TABLE IF NOT EXISTS cgquota_format (version INTEGER);"
			   "SELECT coalesce(max(version), 0) FROM cgquota_format",
			   &version, error);
	while (session->steps[newest])
		newest++;
	if (r >= 0 && version > newest)
		return fail(error, -EPROTONOSUPPORT,
			    "The database has format version %" PRIu64
			    " and this release reads up to %" PRIu64 ". Upgrade cgquota.",
			    version, newest);
	if (r >= 0 && version < newest && !may_upgrade)
		return fail(error, -EPROTONOSUPPORT,
			    "The database has gone back to format version %" PRIu64
			    ". Restart central to upgrade it.",
			    version);

	for (; r >= 0 && version < newest; version++) {
		AUTO_FREE char *step =
			string_format("%s; INSERT INTO cgquota_format VALUES (%" PRIu64 ")",
				      session->steps[version], version + 1);
		r = run_script(session, step, NULL, error);
	}
	return r < 0 ? r : run_script(session, "COMMIT", NULL, error);
}

/* A reconnection must not upgrade, because central finishes an upgrade only as it starts. */
static int connect_to_server(Session *session, bool may_upgrade, Error *error)
{
	/* The connection string overrides the keywords before "dbname". */
	const char *keywords[] = { "connect_timeout", "tcp_user_timeout", "application_name",
				   "dbname",          "client_encoding",  NULL };
	const char *values[] = { "10", "20000", "cgquota-central", session->connection_string,
				 "UTF8" };

	session->connection = allocated(PQconnectdbParams(keywords, values, true));
	if (PQstatus(session->connection) != CONNECTION_OK)
		return fail_session(session, error);

	int r = check_format(session, may_upgrade, error);
	if (r < 0)
		disconnect(session);
	else if (!PQenterPipelineMode(session->connection))
		return fail_session(session, error);
	return r;
}

static SqlType type_of(Oid oid)
{
	if (oid == OID_INT8 || oid == OID_INT4)
		return SQL_INTEGER;
	return oid == OID_FLOAT8 || oid == OID_NUMERIC ? SQL_REAL : SQL_TEXT;
}

static void deliver_rows(const PGresult *result, const Pending *pending)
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
		pending->on_row(pending->context, &row);
	}
}

static int session_wait(void *context, Error *error)
{
	Session *session = context;

	if (!PQpipelineSync(session->connection))
		return fail_session(session, error);

	for (size_t i = 0; i < session->pending_count; i++) {
		AUTO(PQclear) PGresult *result = PQgetResult(session->connection);

		if (!succeeded(result))
			return fail_session(session, error);
		if (session->pending[i].on_row)
			deliver_rows(result, &session->pending[i]);
		/* A NULL follows each command's result. */
		PQclear(PQgetResult(session->connection));
	}
	free(TAKE(session->pending));
	session->pending_count = 0;

	AUTO(PQclear) PGresult *end = PQgetResult(session->connection);
	return PQresultStatus(end) == PGRES_PIPELINE_SYNC ? 0 : fail_session(session, error);
}

static int run_now(Session *session, const char *command, Error *error)
{
	if (!PQsendQueryParams(session->connection, command, 0, NULL, NULL, NULL, NULL, 0))
		return fail_session(session, error);
	APPEND(session->pending, session->pending_count, (Pending){ 0 });
	return session_wait(session, error);
}

static int session_begin(void *context, bool writes, Error *error)
{
	const char *command = writes ? "BEGIN ISOLATION LEVEL READ COMMITTED"
				     : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
	Session *session = context;

	/* The server may have restarted since the last transaction. */
	if (session->connection && run_now(session, command, error) >= 0)
		return 0;

	int r = connect_to_server(session, false, error);
	return r < 0 ? r : run_now(session, command, error);
}

static int session_send(void *context, size_t number, const char *query, const SqlValue *values,
			size_t count, SqlRowHandler on_row, void *row_context, Error *error)
{
	static const Oid oids[] = {
		[SQL_INTEGER] = OID_INT8, [SQL_REAL] = OID_FLOAT8, [SQL_TEXT] = OID_TEXT
	};
	uint64_t words[SQL_COLUMNS_MAX];
	const char *bytes[SQL_COLUMNS_MAX];
	int lengths[SQL_COLUMNS_MAX], binary[SQL_COLUMNS_MAX];
	Oid types[SQL_COLUMNS_MAX];
	Session *session = context;
	char name[24];

	/* Numbers are sent in binary, which saves printing and parsing them. */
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
	if (!session->prepared[number]) {
		if (!PQsendPrepare(session->connection, name, query, (int)count, types))
			return fail_session(session, error);
		APPEND(session->pending, session->pending_count, (Pending){ 0 });
		session->prepared[number] = true;
	}
	if (!PQsendQueryPrepared(session->connection, name, (int)count, bytes, lengths, binary, 0))
		return fail_session(session, error);
	APPEND(session->pending, session->pending_count, ((Pending){ on_row, row_context }));
	return 0;
}

static void session_roll_back(void *context)
{
	Session *session = context;

	for (size_t i = 0; i < session->pending_count; i++)
		session->pending[i].on_row = NULL;
	if (session->connection)
		run_now(session, "ROLLBACK", &(Error){ "" });
}

static void session_close(void *session)
{
	disconnect(session);
	free(session);
}

static int session_open(const char *connection_string, const SqlSchema *schema, void **session,
			Error *error)
{
	Session *opened = *session = NEW(Session, 1);

	*opened = (Session){ connection_string, .steps = schema->postgres_steps };
	return connect_to_server(opened, true, error);
}

const SqlDriver postgres_driver = {
	session_open,
	session_begin,
	session_send,
	session_wait,
	session_roll_back,
	session_close,
	.lock_query = "SELECT pg_advisory_xact_lock(2, hashtext($1))",
	.shared_lock_query = "SELECT pg_advisory_xact_lock_shared(2, hashtext($1))",
};
