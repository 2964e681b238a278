/* Central's tables, as the list of steps that build them. schema.c includes this list once for
 * SQLite and once for PostgreSQL, and defines the words in capitals for each.
 *
 * Databases hold the results of these steps, so a step never changes. To add a table, or a column
 * for a new field of the record, add a version at the end. */

/* clang-format off */
/* Version 1. */
	/* The latest record of each attempt. */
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

	/* The last record of each boot that retention removed. It identifies an old record that is
	 * sent again. */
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

	/* At most one row: the lease of the negotiator feed. The releases are valid while it lasts. */
	"CREATE TABLE feed ("
	"  holder " NAME ", trouble " NAME ", seen_usec " COUNT ", until_usec " COUNT ");"
	"CREATE TABLE releases ("
	"  host " NAME ", slot " NAME ", claimed " COUNT ", PRIMARY KEY (host, slot))",

/* Version 2. */
	/* Wait for any report that an older central is storing. It locks the tables in this order. */
	POSTGRES_ONLY("LOCK TABLE records, expired, charges;")

	/* A central of version 1 that still runs on the same PostgreSQL would miss the running jobs,
	 * and count them again. With these names gone it fails, and then sees the new version. */
	"ALTER TABLE expired RENAME TO expired_marks;"
	"ALTER TABLE charges RENAME TO settled_charges;"

	/* From here on `records` has only the finished jobs, and a running job has its own charge.
	 * SQL cannot pack running jobs, so they wait in this table for schema_finish_upgrade. */
	"CREATE TABLE unpacked AS SELECT * FROM records WHERE state <> 'finished';"
	"CREATE INDEX unpacked_by_node ON unpacked (node);"
	"DELETE FROM records WHERE state <> 'finished';"
	"DROP INDEX open_records;"
	"CREATE TABLE running ("
	"  node " NAME " PRIMARY KEY, first_started_usec " COUNT ", jobs " NAME ");"
	/* Compressing this column would take longer than all other work on a report. */
	POSTGRES_ONLY("ALTER TABLE running ALTER jobs SET STORAGE EXTERNAL;")

	/* This index has every column that totals need, so they never read the table itself. */
	"CREATE INDEX records_by_length ON records ("
	"  (" LENGTH_CLASS "), ended_usec, started_usec, wall_usec, cpus, cpu_usec,"
	"  charged_core_seconds, end_reason, \"group\", \"user\", node);"
	"CREATE INDEX held_records ON records (ended_usec) WHERE " IS_HOLD ";"
	"DROP INDEX records_by_start;"
	"CREATE INDEX records_by_start ON records (started_usec, ended_usec)",

/* Version 3. */
	/* Wait for any report that an older central is storing. */
	POSTGRES_ONLY("SELECT pg_advisory_xact_lock(2, hashtext('" ALL_NODES "'));")

	/* The names under which each boot has reported, and with which spool. `sequence` is the
	 * receipt: the last report that was stored with no report missing before it. */
	"CREATE TABLE boots ("
	"  boot " NAME ", node " NAME ", spool " NAME ", sequence " COUNT ","
	"  first_seen_usec " COUNT ", steady_since_usec " COUNT ", seen_usec " COUNT ","
	"  PRIMARY KEY (boot, node))" CLUSTERED

	"ALTER TABLE nodes ADD boot " NAME " DEFAULT '';"
	"ALTER TABLE nodes ADD duplicate_usec " COUNT " DEFAULT 0;"
	"ALTER TABLE nodes ADD unbilled " COUNT " DEFAULT 0;"
	"ALTER TABLE nodes ADD skew_seconds BIGINT;"

	/* The end as time since the boot, because a record may be sent again with another date. */
	"ALTER TABLE expired_marks ADD ended_uptime_usec " COUNT " DEFAULT 0;"

	/* One row, which retention.c explains. `reached_usec` is NULL before the first sweep. */
	"CREATE TABLE retention (reached_usec BIGINT, swept_usec " COUNT ", steady_usec " COUNT ");"
	"INSERT INTO retention SELECT coalesce((SELECT max(seen_usec) FROM nodes),"
	"  (SELECT max(ended_usec) FROM records WHERE state = 'finished')), 0, 0;"

	/* A `usec` of NULL means that charges do not decay. */
	"CREATE TABLE half_lives (since_usec " COUNT ", until_usec " COUNT ", usec BIGINT);"
	"ALTER TABLE settled_charges ADD last_ran_usec " COUNT " DEFAULT 0;"
	"UPDATE settled_charges SET last_ran_usec = as_of_usec",

/* The end of the list. */
	NULL
	/* clang-format on */
