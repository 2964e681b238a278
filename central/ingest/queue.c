#include "central/ingest/queue.h"

#include "central/ingest/store.h"

/* One batch is parsed while the other is stored. All other reports wait as text, which is smaller.
 */
#define BATCHES_MAX 2
#define BATCH_REPORTS_MAX 64
#define BATCH_BYTES ((size_t)4 << 20)

typedef struct Task {
	const char *body;
	size_t length;
	const Peer *peer;
	IngestDone *done;
	void *context;
	uint64_t arrived_usec; /* on CLOCK_BOOTTIME */
	bool is_retry;         /* its batch failed, so it now gets a batch to itself */
	STAILQ_ENTRY(Task) link;

	Report report;
	int parse_result;
	Error parse_error;
	json_t *reply;
} Task;

typedef struct Batch {
	IngestQueue *queue;
	Task *tasks[BATCH_REPORTS_MAX];
	size_t count;
	int store_result;
	Error store_error;
} Batch;

/* Runs on the parser's thread. */
static void parse_batch(void *context)
{
	const Batch *batch = context;

	for (size_t i = 0; i < batch->count; i++) {
		Task *task = batch->tasks[i];

		task->parse_result = report_parse(task->body, task->length, task->peer,
						  &task->report, &task->parse_error);
	}
}

/* An agent of 0.2.0 sends no date, but the record of a running job ends at about the present. That
 * is good enough to confirm central's date, but not to vote against it. */
static uint64_t confirmed_date_usec(const Report *report)
{
	uint64_t date_usec = now_usec(CLOCK_REALTIME);

	for (size_t i = 0; i < report->count; i++) {
		const Record *record = &report->entries[i]->record;

		if (record->state != JOB_FINISHED && record_ended_usec(record) <= date_usec &&
		    record_ended_usec(record) + DATE_TOLERANCE_USEC / 2 > date_usec)
			return record_ended_usec(record);
	}
	return 0;
}

static void update_clock(PoolClock *clock, const Task *task)
{
	NodeStatus node = task->report.node;

	if (!node.name[0] || task->is_retry)
		return;
	if (node.date_usec == 0)
		node.date_usec = confirmed_date_usec(&task->report);
	pool_clock_add_report(clock, task->arrived_usec, &node);
}

/* Runs on the writer's thread. */
static void store_batch(void *context)
{
	Batch *batch = context;
	Report *reports[BATCH_REPORTS_MAX];
	json_t *replies[BATCH_REPORTS_MAX];
	size_t count = 0;

	for (size_t i = 0; i < batch->count; i++) {
		Task *task = batch->tasks[i];

		if (task->parse_result < 0)
			continue;
		update_clock(batch->queue->writer->clock, task);
		reports[count] = &task->report;
		replies[count++] = task->reply = allocated(json_object());
	}
	if (count == 0)
		return;

	Call call = executor_begin_call(batch->queue->writer);
	int r = reports_store(&call, reports, replies, count, &batch->store_error);
	batch->store_result = sql_end(call.sql, r, &batch->store_error);
}

/* After a database failure each report is tried once more by itself, so that one report cannot fail
 * the others. It is parsed again, because storing has changed it. */
static void finish_task(const Batch *batch, Task *task)
{
	AUTO_JSON json_t *reply = TAKE(task->reply);

	report_clear(&task->report);
	if (task->parse_result < 0) {
		task->done(task->context, task->parse_result, NULL, &task->parse_error);
	} else if (batch->store_result >= 0 || task->is_retry) {
		task->done(task->context, batch->store_result, reply, &batch->store_error);
	} else {
		task->is_retry = true;
		STAILQ_INSERT_HEAD(&batch->queue->waiting, task, link);
		return;
	}
	free(task);
}

static void start_batches(IngestQueue *queue);

static void on_batch_stored(void *context)
{
	AUTO_FREE Batch *batch = context;

	/* Backwards, so that the retries keep their order at the head of the queue. */
	for (size_t i = batch->count; i-- > 0;)
		finish_task(batch, batch->tasks[i]);
	batch->queue->batch_count--;
	start_batches(batch->queue);
}

static void on_batch_parsed(void *context)
{
	Batch *batch = context;

	worker_submit(batch->queue->writer->worker, store_batch, on_batch_stored, batch);
}

static Batch *take_batch(IngestQueue *queue)
{
	Batch *batch = NEW(Batch, 1);
	size_t bytes = 0;
	Task *task;

	batch->queue = queue;
	/* Retries are at the head of the queue, so none can follow another report into a batch. */
	do {
		task = batch->tasks[batch->count++] = STAILQ_FIRST(&queue->waiting);
		STAILQ_REMOVE_HEAD(&queue->waiting, link);
		bytes += task->length;
	} while (!task->is_retry && !STAILQ_EMPTY(&queue->waiting) &&
		 batch->count < BATCH_REPORTS_MAX && bytes < BATCH_BYTES);
	return batch;
}

/* No report waits for others to join it. Batches grow only when central is busy. */
static void start_batches(IngestQueue *queue)
{
	for (; queue->batch_count < BATCHES_MAX && !STAILQ_EMPTY(&queue->waiting);
	     queue->batch_count++)
		worker_submit(queue->parser, parse_batch, on_batch_parsed, take_batch(queue));
}

void ingest_queue_submit(IngestQueue *queue, const char *body, size_t length, const Peer *peer,
			 IngestDone *done, void *context)
{
	Task *task = NEW(Task, 1);

	*task = (Task){
		body, length, peer, done, context, .arrived_usec = now_usec(CLOCK_BOOTTIME)
	};
	STAILQ_INSERT_TAIL(&queue->waiting, task, link);
	start_batches(queue);
}

int ingest_queue_start(IngestQueue *queue, sd_event *loop, Executor *writer, Error *error)
{
	*queue = (IngestQueue){ .writer = writer };
	STAILQ_INIT(&queue->waiting);
	return worker_start(loop, "parsing", &queue->parser, error);
}

void ingest_queue_drain(IngestQueue *queue)
{
	while (queue->batch_count > 0) {
		worker_drain(queue->parser);
		worker_drain(queue->writer->worker);
	}
}
