#include "central/ingest/queue.h"

#include <sys/queue.h>

#include "central/ingest/arena.h"
#include "central/ingest/store.h"

/* One is parsed while the other is written. The rest wait as text, which is smaller. */
#define BATCHES_MAX 2
#define BATCH_REPORTS_MAX 64
#define BATCH_BYTES ((size_t)4 << 20)

typedef struct Parcel {
	const char *body;
	size_t length;
	const Peer *peer;
	void *context;
	uint64_t arrived_usec; /* on CLOCK_BOOTTIME */

	Report report;
	json_t *reply;
	STAILQ_ENTRY(Parcel) link;
} Parcel;

struct Intake {
	Worker *parser;
	Desk *desk;
	IntakeDone *done;
	STAILQ_HEAD(, Parcel) waiting;
	size_t batch_count;
};

typedef struct Batch {
	Intake *intake;
	Parcel *parcels[BATCH_REPORTS_MAX];
	size_t count;

	/* Of the parcels that are well-formed. */
	Report *reports[BATCH_REPORTS_MAX];
	json_t *replies[BATCH_REPORTS_MAX];
	size_t report_count;
	bool is_stored;
} Batch;

static void parse_batch(void *context)
{
	Batch *batch = context;
	Error ignored;

	for (size_t i = 0; i < batch->count; i++) {
		Parcel *parcel = batch->parcels[i];
		AUTO_ARENA Arena arena;
		const json_t *body = arena_parse(&arena, parcel->body, parcel->length);

		if (!body || report_read(body, parcel->peer, &parcel->report, &ignored) < 0)
			continue;
		parcel->reply = allocated(json_object());
		batch->reports[batch->report_count] = &parcel->report;
		batch->replies[batch->report_count++] = parcel->reply;
	}
}

static void store_batch(void *context)
{
	Batch *batch = context;
	Error ignored;

	for (size_t i = 0; i < batch->count; i++)
		if (batch->parcels[i]->reply)
			clock_hear(batch->intake->desk->clock, batch->parcels[i]->arrived_usec,
				   &batch->parcels[i]->report);

	Call call = desk_begin(batch->intake->desk, (Call){ 0 });
	int r = ingest_reports(&call, batch->reports, batch->replies, batch->report_count,
			       &ignored);
	batch->is_stored = sql_end(call.sql, r, &ignored) >= 0;
}

static void start_batches(Intake *intake);

static void finish_batch(void *context)
{
	AUTO_FREE Batch *batch = context;
	Intake *intake = batch->intake;

	intake->batch_count--;
	start_batches(intake);
	for (size_t i = 0; i < batch->count; i++) {
		AUTO_FREE Parcel *parcel = batch->parcels[i];

		report_clear(&parcel->report);
		if (!batch->is_stored)
			json_decref(TAKE(parcel->reply));
		intake->done(parcel->context, parcel->reply);
	}
}

static void pass_batch_on(void *context)
{
	Batch *batch = context;

	worker_submit(batch->intake->desk->worker, store_batch, finish_batch, batch);
}

/* No report waits for others to join it: batches grow only as central gets busy. */
static void start_batches(Intake *intake)
{
	while (intake->batch_count < BATCHES_MAX && !STAILQ_EMPTY(&intake->waiting)) {
		Batch *batch = NEW(Batch, 1);
		size_t bytes = 0;

		batch->intake = intake;
		while (!STAILQ_EMPTY(&intake->waiting) && batch->count < BATCH_REPORTS_MAX &&
		       bytes < BATCH_BYTES) {
			bytes += STAILQ_FIRST(&intake->waiting)->length;
			batch->parcels[batch->count++] = STAILQ_FIRST(&intake->waiting);
			STAILQ_REMOVE_HEAD(&intake->waiting, link);
		}
		intake->batch_count++;
		worker_submit(intake->parser, parse_batch, pass_batch_on, batch);
	}
}

void intake_submit(Intake *intake, const char *body, size_t length, const Peer *peer, void *context)
{
	Parcel *parcel = NEW(Parcel, 1);

	*parcel = (Parcel){ body, length, peer, context, .arrived_usec = now_usec(CLOCK_BOOTTIME) };
	STAILQ_INSERT_TAIL(&intake->waiting, parcel, link);
	start_batches(intake);
}

int intake_start(sd_event *loop, Desk *writing, IntakeDone *done, Intake **intake, Error *error)
{
	AUTO_FREE Intake *started = NEW(Intake, 1);

	*started = (Intake){ .desk = writing, .done = done };
	STAILQ_INIT(&started->waiting);
	int r = worker_start(loop, "parsing", &started->parser, error);
	if (r >= 0)
		*intake = TAKE(started);
	return r;
}

void intake_stop(Intake *intake)
{
	while (intake && intake->batch_count > 0) {
		worker_drain(intake->parser);
		worker_drain(intake->desk->worker);
	}
	free(intake);
}
