#include "agent/bus/history.h"

#include <errno.h>

#include "agent/bus/caller.h"
#include "agent/bus/rate_limit.h"
#include "agent/bus/reply.h"
#include "agent/spool/spool.h"
#include "agent/view/jobs.h"

/* While this many calls of one kind wait, callers other than root are refused at once. */
#define CALLS_WAITING_MAX 4096

typedef struct Waiter {
	sd_bus_message *call;
	uid_t uid;
} Waiter;

typedef struct Query {
	History *history;
	uint64_t id; /* 0 for all jobs */
	Waiter *waiters;
	size_t waiter_count;
	Record *current; /* the jobs that the agent had when the query began */
	size_t current_count;

	char *text;
	int result;
	Error error;
} Query;

struct History {
	const Node *node;
	SystemBus *bus;
	Worker *reader;
	sqlite3 *spool; /* belongs to the thread */

	/* One list is made at a time, and all the calls that come meanwhile share the next. */
	bool is_listing;
	Query *next_list;
};

static Query *query_new(History *history, uint64_t id)
{
	Query *query = NEW(Query, 1);

	query->history = history;
	query->id = id;
	return query;
}

static void query_free(Query *query)
{
	for (size_t i = 0; i < query->waiter_count; i++)
		sd_bus_message_unref(query->waiters[i].call);
	free(query->waiters);
	free(query->current);
	free(query->text);
	free(query);
}

DEFINE_AUTO(Query, query_free);

static int read_finished(Query *query, Record **records, size_t *count)
{
	History *history = query->history;

	int r = history->spool ? 0
			       : spool_open(history->node->writer.spool_path, &history->spool,
					    &query->error);
	if (r >= 0)
		r = spool_read_finished(history->spool, query->id, records, count, &query->error);
	if (r < 0)
		sqlite3_close_v2(TAKE(history->spool));
	return r < 0 ? -EIO : 0;
}

/* This runs on the thread. */
static void make_answer(void *context)
{
	Query *query = context;
	AUTO_FREE Record *finished = NULL;
	size_t count = 0;

	query->result = read_finished(query, &finished, &count);
	if (query->result < 0)
		return;

	if (query->id == 0)
		query->text = view_records(query->current, query->current_count, finished, count);
	else if (count > 0)
		query->text = view_record(finished);
	else
		query->result =
			fail(&query->error, -ENOENT, "This node has no record of that job.");
}

static void start_next_list(History *history);

static void send_answers(void *context)
{
	AUTO(query_free) Query *query = context;
	History *history = query->history;

	for (size_t i = 0; i < query->waiter_count; i++) {
		const Waiter *waiter = &query->waiters[i];

		if (query->result < 0)
			reply_failure(waiter->call, query->result, &query->error);
		else if (query->id == 0)
			system_bus_reply_text(history->bus, waiter->call, waiter->uid, query->text);
		else
			sd_bus_reply_method_return(waiter->call, "s", query->text);
	}
	if (query->id == 0) {
		history->is_listing = false;
		start_next_list(history);
	}
}

/* The agent drops a job only once it is in the spool. The agent's jobs are copied before the spool
 * is read, so the list lacks none. */
static void start_next_list(History *history)
{
	if (history->is_listing || !history->next_list)
		return;

	Query *query = TAKE(history->next_list);
	query->current = view_current_records(&history->node->jobs, &query->current_count);
	history->is_listing = true;
	worker_submit(history->reader, make_answer, send_answers, query);
}

static int check_can_wait(const History *history, uid_t uid, size_t waiting, Error *error)
{
	const Writer *writer = &history->node->writer;

	/* The writer must open the spool first, because it may have to salvage the file. */
	if (!writer->is_open)
		return fail(error, -EIO, "%s", writer->error.text);
	if (uid != 0 && waiting >= CALLS_WAITING_MAX)
		return fail(error, -EBUSY, "Too many requests wait for the spool. Try again.");
	return 0;
}

static void add_waiter(Query *query, sd_bus_message *call, uid_t uid)
{
	APPEND(query->waiters, query->waiter_count, ((Waiter){ sd_bus_message_ref(call), uid }));
}

int history_list_jobs(History *history, sd_bus_message *call)
{
	size_t waiting = history->next_list ? history->next_list->waiter_count : 0;
	uid_t uid = 0;
	Error error;

	int r = rate_limit_check_caller(call, &uid, &error);
	if (r >= 0)
		r = check_can_wait(history, uid, waiting, &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	if (!history->next_list)
		history->next_list = query_new(history, 0);
	add_waiter(history->next_list, call, uid);
	start_next_list(history);
	return 1;
}

int history_get_job(History *history, sd_bus_message *call, uint64_t id)
{
	Caller caller = { 0 };
	Error error;

	int r = caller_identify(call, &caller, &error);
	if (r >= 0)
		r = check_can_wait(history, caller.uid, worker_backlog(history->reader), &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	Query *query = query_new(history, id);
	add_waiter(query, call, caller.uid);
	worker_submit(history->reader, make_answer, send_answers, query);
	return 1;
}

int history_open(sd_event *loop, const Node *node, SystemBus *bus, History **history, Error *error)
{
	History *opened = *history = NEW(History, 1);

	*opened = (History){ .node = node, .bus = bus };
	return worker_start(loop, "history", &opened->reader, error);
}
