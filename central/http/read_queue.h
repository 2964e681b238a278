/* Schedules reads on a reading thread, so that callers take turns. It also limits the memory of
 * replies that their callers have not fetched yet. */
#pragma once

#include "central/http/clients.h"
#include "os/worker.h"

typedef enum ReadState {
	READ_NONE,
	READ_WAITING,
	READ_RUNNING,
	READ_ANSWERED,
} ReadState;

typedef struct Read {
	Client *client;
	TaskStep work;   /* runs on the thread, and sets `reply_bytes` */
	TaskStep resume; /* runs on the event loop, when the read is done or cancelled */
	void *context;
	size_t reply_bytes;

	struct ReadQueue *queue;
	ReadState state;
	TAILQ_ENTRY(Read) link;
} Read;

typedef struct ReadQueue {
	Worker *worker;
	bool for_admins;
	TAILQ_HEAD(, Read) waiting, answered;
	size_t unread_bytes;
	bool busy;
	uint64_t run_usec; /* how long the last read took. Only the thread uses this. */
} ReadQueue;

void read_queue_init(ReadQueue *queue, Worker *worker, bool for_admins);

/* Cancels the waiting reads, and blocks the event loop until the running one is done. */
void read_queue_stop(ReadQueue *queue);

/* The caller has set the first four fields. Fails with -EAGAIN if the client's owner has too many
 * reads waiting. */
int read_submit(ReadQueue *queue, Read *read, Error *error);

/* Call this when the reply is sent or the connection is lost. The read need not have been
 * submitted. */
void read_finish(Read *read);
