/* The one way in for reports: parses them on one thread, then checks and stores them on the
 * writer's.
 *
 * Reports that wait at the same time form a batch and share one commit. The next batch is parsed
 * while the writer waits for the database. */
#pragma once

#include <sys/queue.h>

#include "central/handler/executor.h"

typedef struct IngestQueue {
	Worker *parser;
	Executor *writer;
	STAILQ_HEAD(, Task) waiting;
	size_t batch_count;
} IngestQueue;

/* Runs on the event loop. If `result` is 0, the report is on disk and `reply` is the answer.
 * Otherwise `error` says why it is not. */
typedef void IngestDone(void *context, int result, const json_t *reply, const Error *error);

int ingest_queue_start(IngestQueue *queue, sd_event *loop, Executor *writer, Error *error);

/* The body and the peer must last until `done` is called. */
void ingest_queue_submit(IngestQueue *queue, const char *body, size_t length, const Peer *peer,
			 IngestDone *done, void *context);

/* Blocks the event loop until every report is done. */
void ingest_queue_drain(IngestQueue *queue);
