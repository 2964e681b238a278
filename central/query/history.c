/* Lists stored records: one by one, as a summary for accounting systems, and those set aside. */
#include "central/query/queries.h"

#include <string.h>
#include <sys/param.h>

#include "central/store/records.h"
#include "central/store/retention.h"
#include "central/store/running.h"

/* Each page reads all the running jobs, so a larger pool gets larger pages. */
#define PAGE_RECORDS_PER_NODE 2
#define PAGE_RECORDS_MIN 5000
#define PAGE_RECORDS_MAX 20000

/* The records that ran in `period`, and started between `from_usec` and `to_usec`. */
typedef struct Page {
	Period period;
	uint64_t from_usec, to_usec;
	size_t size; /* the count at which it is full */
	Record **records;
	size_t count;
	size_t kept_count; /* the count after the last cut_page */
} Page;

static void page_clear(Page *page)
{
	for (size_t i = 0; i < page->count; i++)
		free(page->records[i]);
	free(page->records);
}

static int compare_starts(const void *left, const void *right)
{
	const Record *a = *(Record *const *)left, *b = *(Record *const *)right;
	int order = (a->started_usec > b->started_usec) - (a->started_usec < b->started_usec);

	if (order == 0)
		order = strcmp(a->node, b->node);
	return order != 0 ? order : record_compare_attempts(a, b);
}

/* Sorts the page, and ends it where it is full. Jobs with the same start stay together. */
static void cut_page(Page *page)
{
	if (page->count > 0)
		qsort(page->records, page->count, sizeof(Record *), compare_starts);
	if (page->count > page->size)
		page->to_usec = page->records[page->size - 1]->started_usec + 1;
	while (page->count > 0 && page->records[page->count - 1]->started_usec >= page->to_usec)
		free(page->records[--page->count]);
	page->kept_count = page->count;
}

static void add_record(Page *page, const Record *record)
{
	if (record->started_usec < page->from_usec || record->started_usec >= page->to_usec ||
	    record_ended_usec(record) < page->period.since_usec)
		return;

	Record *copy = allocated(malloc(sizeof(Record)));
	*copy = *record;
	APPEND(page->records, page->count, copy);
	if (page->count > 2 * MAX(page->kept_count, page->size))
		cut_page(page);
}

static void take_finished(void *page, const SqlRow *row)
{
	Record record;

	record_from_row(row, &record);
	add_record(page, &record);
}

static void take_running(void *page, const Attempt *job)
{
	add_record(page, &job->record);
}

static void take_earlier(void *context, const SqlRow *row)
{
	uint64_t *earliest = context, usec = *earliest;

	sql_take_count(&usec, row);
	*earliest = MIN(*earliest, usec);
}

/* Sets the page's size, and for the first page finds the first start of a finished job. */
static int plan_page(const Call *call, Page *page, uint64_t *from_usec, Error *error)
{
	uint64_t since_usec = page->period.since_usec, nodes = 0;

	*from_usec = page->from_usec > 0 ? page->from_usec : since_usec;
	if (page->from_usec == 0)
		records_query_period(call->sql, take_earlier, from_usec,
				     "SELECT min(started_usec + 0)" RECORDS_IN_PERIOD,
				     (Period){ since_usec, since_usec }, 0);
	sql_each(call->sql, sql_take_count, &nodes, "SELECT count(*) FROM running");
	int r = sql_wait(call->sql, error);
	page->size = MIN(MAX(PAGE_RECORDS_PER_NODE * nodes, PAGE_RECORDS_MIN), PAGE_RECORDS_MAX);
	return r;
}

#define RECORDS_OF_PAGE                                                                            \
	" FROM records WHERE started_usec >= $1 AND started_usec < $2 AND ended_usec + 0 >= $3"

static int fill_page(const Call *call, Page *page, Error *error)
{
	AUTO_FREE char *query = string_format("SELECT %s" RECORDS_OF_PAGE, records_columns());
	SqlValue since = sql_count(page->period.since_usec);
	uint64_t from_usec;

	int r = plan_page(call, page, &from_usec, error);
	if (r < 0)
		return r;

	sql_each(call->sql, take_earlier, &page->to_usec,
		 "SELECT started_usec + 1" RECORDS_OF_PAGE
		 " ORDER BY started_usec LIMIT 1 OFFSET $4",
		 sql_count(from_usec), sql_count(page->to_usec), since, sql_count(page->size - 1));
	r = sql_wait(call->sql, error);
	if (r >= 0)
		r = running_for_each(call->sql, page->to_usec, take_running, page, error);
	if (r < 0)
		return r;

	sql_each(call->sql, take_finished, page, query, sql_count(from_usec),
		 sql_count(page->to_usec), since);
	r = sql_wait(call->sql, error);
	cut_page(page);
	return r;
}

static int add_complete_since(const Call *call, json_t *reply, Error *error)
{
	uint64_t complete_since_usec = 0;

	retention_find_complete_since(call->sql, &complete_since_usec);
	int r = sql_wait(call->sql, error);
	json_object_set_new(reply, "complete_since_usec",
			    json_integer((json_int_t)complete_since_usec));
	return r;
}

/* A job's start never changes, so paging by it neither skips nor repeats a job that keeps running.
 */
int get_records(const Call *call, json_t *reply, Error *error)
{
	__attribute__((cleanup(page_clear))) Page page = { 0 };
	json_t *records = reply_add_array(reply, "records");

	int r = call_read_period(call, &page.period, error);
	page.to_usec = page.period.until_usec;
	if (r >= 0)
		r = call_read_time(call, "page_usec", &page.from_usec, error);
	if (r >= 0)
		r = fill_page(call, &page, error);
	if (r < 0)
		return r;

	for (size_t i = 0; i < page.count; i++)
		json_array_append_new(records, record_to_json(page.records[i]));
	json_object_set_new(reply, "next_page_usec",
			    page.to_usec < page.period.until_usec
				    ? json_integer((json_int_t)page.to_usec)
				    : json_null());
	return add_complete_since(call, reply, error);
}

int get_summary(const Call *call, json_t *reply, Error *error)
{
	Period period;

	int r = call_read_period(call, &period, error);
	if (r < 0)
		return r;

	/* Each job is rounded by itself, so that the sums match APEL's individual records. */
	sql_each(call->sql, sql_take_object, reply_add_array(reply, "rows"),
		 "SELECT min(\"group\") AS \"group\", cpus, count(*) AS jobs,"
		 "  CAST(sum((wall_usec + 500000) / 1000000) AS BIGINT) AS wall_seconds,"
		 "  CAST(sum((cpu_usec + 500000) / 1000000) AS BIGINT) AS cpu_seconds,"
		 "  min(ended_usec) / 1000000 AS first_end, max(ended_usec) / 1000000 AS last_end"
		 " FROM records WHERE " OF_ANY_LENGTH " AND end_reason <> 'refused'"
		 "  AND ended_usec >= $1 AND ended_usec < $2"
		 " GROUP BY lower(\"group\"), cpus ORDER BY 1, 2",
		 sql_count(period.since_usec), sql_count(period.until_usec));
	return add_complete_since(call, reply, error);
}

int get_set_aside(const Call *call, json_t *reply, Error *error)
{
	sql_each(call->sql, sql_take_object, reply_add_array(reply, "rows"),
		 "SELECT received_usec / 1000000 AS received, sender, cause, record FROM set_aside"
		 " ORDER BY received_usec, place");
	return 0;
}
