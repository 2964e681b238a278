#include "central/store/running.h"

#include <errno.h>
#include <sys/param.h>

#include "common/log.h"
#include "common/text.h"

/* The rows are fetched in portions, because libpq holds a whole result in memory. */
#define ROWS_AT_ONCE 256

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void running_lock_nodes(Sql *sql, const char **nodes, size_t count)
{
	if (count == 0)
		return;

	sql_lock_shared(sql, ALL_NODES);
	qsort(nodes, count, sizeof(char *), compare_names);
	for (size_t i = 0; i < count; i++)
		if (i == 0 || !text_equal(nodes[i], nodes[i - 1]))
			sql_lock(sql, nodes[i]);
}

/* Returns false if the row is damaged. */
static bool visit_row(const char *packed, RunningVisitor *visit, void *context)
{
	Attempt job = { 0 };

	while (*packed && (packed = attempt_unpack(packed, &job)))
		visit(context, &job);
	return packed;
}

static void add_attempt(void *context, const Attempt *attempt)
{
	NodeJobs *jobs = context;
	Attempt *copy = allocated(malloc(sizeof(Attempt)));

	*copy = *attempt;
	APPEND(jobs->attempts, jobs->count, copy);
}

static void load_row(void *context, const SqlRow *row)
{
	NodeJobs *jobs = context;

	/* Dropping a job here loses nothing. It is in no total yet, and its next record has all
	 * its usage from the start. */
	if (!visit_row(row->at[0].text, add_attempt, jobs)) {
		log_warning(
			"Keeping the %zu running jobs of %s that can be read from its damaged row",
			jobs->count, jobs->node);
		jobs->changed = true;
	}
	jobs->loaded_count = jobs->count;
}

int node_jobs_load(Sql *sql, const char *node, NodeJobs *jobs, Error *error)
{
	*jobs = (NodeJobs){ .node = node };
	sql_each(sql, load_row, jobs, "SELECT jobs FROM running WHERE node = $1", sql_text(node));
	return sql_wait(sql, error);
}

void node_jobs_clear(NodeJobs *jobs)
{
	for (size_t i = 0; i < jobs->count; i++)
		free(jobs->attempts[i]);
	free(jobs->attempts);
}

static int compare_with_attempt(const void *record, const void *attempt)
{
	return record_compare_attempts(record, &(*(Attempt *const *)attempt)->record);
}

static int compare_attempts(const void *left, const void *right)
{
	return compare_with_attempt(&(*(Attempt *const *)left)->record, right);
}

Attempt *node_jobs_find(const NodeJobs *jobs, const Record *record)
{
	Attempt **found = jobs->loaded_count > 0
				  ? bsearch(record, jobs->attempts, jobs->loaded_count,
					    sizeof(Attempt *), compare_with_attempt)
				  : NULL;

	return found ? *found : NULL;
}

Attempt *node_jobs_add(NodeJobs *jobs, const Record *record)
{
	add_attempt(jobs, &(Attempt){ .record = *record });
	return jobs->attempts[jobs->count - 1];
}

void node_jobs_save(Sql *sql, const NodeJobs *jobs)
{
	AUTO_FREE Attempt **running = NEW(Attempt *, jobs->count);
	uint64_t first_started_usec = USEC_INFINITY;
	size_t count = 0;

	if (!jobs->changed)
		return;

	for (size_t i = 0; i < jobs->count; i++) {
		const Record *record = &jobs->attempts[i]->record;

		if (record->state != JOB_FINISHED) {
			running[count++] = jobs->attempts[i];
			first_started_usec = MIN(first_started_usec, record->started_usec);
		}
	}
	if (count == 0) {
		sql_do(sql, "DELETE FROM running WHERE node = $1", sql_text(jobs->node));
		return;
	}

	qsort(running, count, sizeof(Attempt *), compare_attempts);
	AUTO_FREE char *packed = attempts_pack(running, count);
	sql_do(sql,
	       "INSERT INTO running VALUES ($1, $2, $3)"
	       " ON CONFLICT (node) DO UPDATE SET first_started_usec = $2, jobs = $3",
	       sql_text(jobs->node), sql_count(first_started_usec), sql_text(packed));
}

typedef struct Scan {
	uint64_t started_before_usec;
	RunningVisitor *visit;
	void *context;

	char node[NAME_SIZE]; /* of the last row that was read */
	size_t rows;
	bool damaged;
} Scan;

static void visit_if_started(void *context, const Attempt *job)
{
	const Scan *scan = context;

	if (job->record.started_usec < scan->started_before_usec)
		scan->visit(scan->context, job);
}

static void scan_row(void *context, const SqlRow *row)
{
	Scan *scan = context;

	if (scan->damaged)
		return;
	TEXT_COPY(scan->node, row->at[0].text);
	scan->damaged = !visit_row(row->at[1].text, visit_if_started, scan);
	scan->rows++;
}

int running_for_each(Sql *sql, uint64_t started_before_usec, RunningVisitor *visit, void *context,
		     Error *error)
{
	Scan scan = { started_before_usec, visit, .context = context };
	int r;

	do {
		AUTO_FREE char *after = string_copy(scan.node);

		scan.rows = 0;
		sql_each(
			sql, scan_row, &scan,
			"SELECT node, jobs FROM running WHERE node > $1 AND first_started_usec < $2"
			" ORDER BY node LIMIT $3",
			sql_text(after), sql_count(started_before_usec), sql_count(ROWS_AT_ONCE));
		r = sql_wait(sql, error);
		if (r >= 0 && scan.damaged)
			return fail(
				error, -EUCLEAN,
				"The row of %s in the table \"running\" is damaged. That node's next "
				"report repairs it. If the node is gone, run: cgquota nodes --forget %s",
				scan.node, scan.node);
	} while (r >= 0 && scan.rows == ROWS_AT_ONCE);
	return r;
}
