#include "central/store/schema.h"

#include "central/store/records.h"
#include "central/store/running.h"

#define COUNT "BIGINT NOT NULL"
#define REAL "DOUBLE PRECISION NOT NULL"

#define NAME "TEXT NOT NULL"
#define CLUSTERED " WITHOUT ROWID;"
#define POSTGRES_ONLY(statement) ""
static const char *const sqlite_steps[] = {
#include "central/store/tables.h"
};
#undef NAME
#undef CLUSTERED
#undef POSTGRES_ONLY

/* The collation "C" sorts by bytes, as SQLite does, whatever the server's locale is. */
#define NAME "TEXT COLLATE \"C\" NOT NULL"
#define CLUSTERED ";"
#define POSTGRES_ONLY(statement) statement
static const char *const postgres_steps[] = {
#include "central/store/tables.h"
};

const SqlSchema central_schema = {
	.sqlite = { .what = "central database",
		    .application_id = 0x63677163, /* "cgqc" */
		    .steps = sqlite_steps },
	.postgres_steps = postgres_steps,
};

static void take_unpacked(void *context, const SqlRow *row)
{
	NodeJobs *jobs = context;
	Record record;

	record_from_row(row, &record);
	node_jobs_add(jobs, &record);
	jobs->changed = true;
}

/* The jobs start with no charge of their own, because version 1 added it to the users' charges. */
static int pack_node(Sql *sql, const char *node, Error *error)
{
	AUTO_FREE char *query = string_format("DELETE FROM unpacked WHERE node = $1 RETURNING %s",
					      records_columns());
	AUTO_NODE_JOBS NodeJobs jobs = { .node = node };

	sql_each(sql, take_unpacked, &jobs, query, sql_text(node));
	int r = sql_wait(sql, error);
	node_jobs_save(sql, &jobs);
	return r;
}

int schema_finish_upgrade(Sql *sql, Error *error)
{
	AUTO_JSON json_t *nodes = allocated(json_array());

	sql_begin(sql, true);
	sql_lock(sql, ALL_NODES);
	sql_each(sql, sql_take_object, nodes, "SELECT DISTINCT node FROM unpacked");
	int r = sql_wait(sql, error);
	for (size_t i = 0; r >= 0 && i < json_array_size(nodes); i++)
		r = pack_node(sql, json_text_at(json_array_get(nodes, i), "node"), error);
	return sql_end(sql, r, error);
}
