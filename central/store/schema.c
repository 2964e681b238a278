#include "central/store/schema.h"

#include "central/query/holds.h"
#include "central/store/billing.h"
#include "central/store/records.h"

/* Byte order, so that both stores sort alike whatever the server's locale. */
#define NAME "TEXT COLLATE \"C\" NOT NULL"
#define COUNT "BIGINT NOT NULL"
#define REAL "DOUBLE PRECISION NOT NULL"
#define CLUSTERED " /* in the order of its key */;"

/* clang-format off */
static const char version_1[] =
	/* The latest that is known of each attempt. */
	"CREATE TABLE records ("
	"  node " NAME ", boot " NAME ", attempt " COUNT ", id " COUNT ","
	"  \"user\" " NAME ", \"group\" " NAME ", requested_group " NAME ", slot " NAME ","
	"  scheduler_job " NAME ", nice " COUNT ", cpus " COUNT ", charge_factor " REAL ","
	"  max_runtime_usec BIGINT, state " NAME ", end_reason TEXT, observed TEXT, reason " NAME ","
	"  node_cores " COUNT ", admitted_usec " COUNT ", started_usec " COUNT ","
	"  wall_usec " COUNT ", suspended_usec " COUNT ", cpu_usec " COUNT ", user_usec " COUNT ","
	"  system_usec " COUNT ", throttled_usec " COUNT ", peak_memory_bytes " COUNT ","
	"  read_bytes " COUNT ", written_bytes " COUNT ", received_bytes " COUNT ","
	"  sent_bytes " COUNT ", processes " COUNT ","
	"  ended_usec " COUNT ", charged_core_seconds " REAL ","
	"  PRIMARY KEY (node, boot, attempt))" CLUSTERED
	"CREATE INDEX records_by_start ON records (started_usec);"
	"CREATE INDEX finished_records ON records (ended_usec, started_usec) WHERE state = 'finished';"
	"CREATE INDEX open_records ON records (node, boot) WHERE state <> 'finished';"

	/* The finished records, summed for each UTC day and each group, user and node. A job is
	 * `begun` on its first day and `carried` into each later one. */
	"CREATE TABLE days ("
	"  kind " NAME ", day " COUNT ", name " NAME ", begun " REAL ", carried " REAL ","
	"  cpu_seconds " REAL ", allocated_core_seconds " REAL ", charged_core_seconds " REAL ","
	"  PRIMARY KEY (kind, day, name))" CLUSTERED

	/* The last of each boot's records that retention removed, to know them if they come again. */
	"CREATE TABLE expired ("
	"  node " NAME ", boot " NAME ", attempt " COUNT ", ended_usec " COUNT ","
	"  PRIMARY KEY (node, boot))" CLUSTERED
	"CREATE INDEX expired_by_end ON expired (ended_usec);"

	/* Each charge has decayed up to its own `as_of_usec`. */
	"CREATE TABLE charges ("
	"  \"group\" " NAME ", \"user\" " NAME ", core_seconds " REAL ", as_of_usec " COUNT ","
	"  PRIMARY KEY (\"group\", \"user\"))" CLUSTERED
	"CREATE TABLE factors (\"user\" " NAME " PRIMARY KEY, factor " REAL ")" CLUSTERED

	"CREATE TABLE nodes ("
	"  name " NAME " PRIMARY KEY, version " NAME ", policy " NAME ", trouble " NAME ","
	"  cores " COUNT ", jobs " COUNT ", set_aside " COUNT ", seen_usec " COUNT ","
	"  stray_seconds " COUNT ")" CLUSTERED

	"CREATE TABLE set_aside ("
	"  received_usec " COUNT ", place " COUNT ", sender " NAME ", cause " NAME ","
	"  record " NAME ");"
	"CREATE INDEX set_aside_by_time ON set_aside (received_usec);"

	/* At most one row: who feeds the negotiator. The releases hold as long as that row does. */
	"CREATE TABLE feed ("
	"  holder " NAME ", trouble " NAME ", seen_usec " COUNT ", until_usec " COUNT ");"
	"CREATE TABLE releases ("
	"  host " NAME ", slot " NAME ", claimed " COUNT ", PRIMARY KEY (host, slot))";

static const char version_2[] =
	/* A report that an older central is taking must end first. It takes them in this order. */
	"/* a line for PostgreSQL */ LOCK TABLE records, expired, charges;\n"

	/* A central of version 1 that still runs on the same PostgreSQL would miss the running jobs,
	 * and count them again. With these names gone it fails, and then sees the new version. */
	"ALTER TABLE expired RENAME TO expired_marks;"
	"ALTER TABLE charges RENAME TO settled_charges;"

	/* From here on `records` has only the finished jobs, and a running job has its own charge.
	 * SQL cannot pack, so schema_finish_upgrade takes the others from this table. */
	"CREATE TABLE unpacked AS SELECT * FROM records WHERE state <> 'finished';"
	"CREATE INDEX unpacked_by_node ON unpacked (node);"
	"DELETE FROM records WHERE state <> 'finished';"
	"DROP INDEX open_records;"
	"CREATE TABLE running ("
	"  node " NAME " PRIMARY KEY, first_started_usec " COUNT ", jobs " NAME ");"
	/* To compress it would take longer than all the rest of a report. */
	"/* a line for PostgreSQL */ ALTER TABLE running ALTER jobs SET STORAGE EXTERNAL;\n"

	/* It has all that totals need, so that they read no rows. */
	"CREATE INDEX records_by_length ON records ("
	"  (" LENGTH_CLASS "), ended_usec, started_usec, wall_usec, cpus, cpu_usec,"
	"  charged_core_seconds, end_reason, \"group\", \"user\", node);"
	"CREATE INDEX held_records ON records (ended_usec) WHERE " IS_HOLD ";"
	"DROP INDEX records_by_start;"
	"CREATE INDEX records_by_start ON records (started_usec, ended_usec)";

static const char version_3[] =
	/* A report that an older central is taking must end first. */
	"/* a line for PostgreSQL */ SELECT pg_advisory_xact_lock(2, hashtext('" ALL_NODES "'));\n"

	/* The names under which each boot has reported, and with which spool. `sequence` is the
	 * receipt: the last report that was taken without a gap. */
	"CREATE TABLE boots ("
	"  boot " NAME ", node " NAME ", spool " NAME ", sequence " COUNT ","
	"  first_seen_usec " COUNT ", steady_since_usec " COUNT ", seen_usec " COUNT ","
	"  PRIMARY KEY (boot, node))" CLUSTERED

	"ALTER TABLE nodes ADD boot " NAME " DEFAULT '';"
	"ALTER TABLE nodes ADD duplicate_usec " COUNT " DEFAULT 0;"
	"ALTER TABLE nodes ADD unbilled " COUNT " DEFAULT 0;"
	"ALTER TABLE nodes ADD skew_seconds BIGINT;"

	/* The same end on the clock that runs from the boot, since a date may come again changed. */
	"ALTER TABLE expired_marks ADD ended_uptime_usec " COUNT " DEFAULT 0;"

	/* One row, which retention.c explains. `reached_usec` is NULL before the first sweep. */
	"CREATE TABLE retention (reached_usec BIGINT, swept_usec " COUNT ", steady_usec " COUNT ");"
	"INSERT INTO retention SELECT coalesce((SELECT max(seen_usec) FROM nodes),"
	"  (SELECT max(ended_usec) FROM records WHERE state = 'finished')), 0, 0;"

	/* NULL is for no decay. */
	"CREATE TABLE half_lives (since_usec " COUNT ", until_usec " COUNT ", usec BIGINT);"
	"ALTER TABLE settled_charges ADD last_ran_usec " COUNT " DEFAULT 0;"
	"UPDATE settled_charges SET last_ran_usec = as_of_usec";
/* clang-format on */

const Schema central_schema = {
	.what = "central database",
	.application_id = 0x63677163, /* "cgqc" */
	.steps = (const char *const[]){ version_1, version_2, version_3, NULL },
};

static void take_unpacked(void *context, const SqlRow *row)
{
	Roster *roster = context;
	Record record;

	record_from_row(row, &record);
	roster_add(roster, &record);
	roster->changed = true;
}

/* Version 1 has settled their charges so far. */
static int pack_node(Sql *sql, const char *node, Error *error)
{
	AUTO_FREE char *query = string_format("DELETE FROM unpacked WHERE node = $1 RETURNING %s",
					      records_columns());
	AUTO_ROSTER Roster roster = { .node = node };

	sql_each(sql, take_unpacked, &roster, query, sql_text(node));
	int r = sql_wait(sql, error);
	roster_save(sql, &roster);
	return r;
}

int schema_finish_upgrade(Sql *sql, Error *error)
{
	AUTO_JSON json_t *nodes = allocated(json_array());

	sql_begin(sql, true);
	books_lock_all(sql);
	sql_each(sql, sql_take_object, nodes, "SELECT DISTINCT node FROM unpacked");
	int r = sql_wait(sql, error);
	for (size_t i = 0; r >= 0 && i < json_array_size(nodes); i++)
		r = pack_node(sql, json_text_at(json_array_get(nodes, i), "node"), error);
	return sql_end(sql, r, error);
}
