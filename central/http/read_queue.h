/* The queue in front of a reading thread. Its callers take turns, and the replies that they have
 * not yet read are limited in bytes. */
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
	size_t (*answer)(void *context); /* on the thread. It returns the size of the reply. */
	TaskStep resume; /* on the loop: when there is a reply, or when none will come */
	void *context;

	struct ReadQueue *queue;
	ReadState state;
	size_t bytes;
	TAILQ_ENTRY(Read) link;
} Read;

typedef struct ReadQueue {
	Worker *worker;
	bool for_admins;
	TAILQ_HEAD(, Read) waiting, answered;
	size_t unread_bytes;
	bool busy;
	uint64_t run_usec; /* of the last read. The thread has it. */
} ReadQueue;

void read_queue_init(ReadQueue *queue, Worker *worker, bool for_admins);

/* Resumes the reads that wait, and blocks the loop until the one that runs is done. */
void read_queue_stop(ReadQueue *queue);

/* -EAGAIN if the client's owner has too many reads waiting. */
int read_check_room(const Client *client, Error *error);

/* The caller has set the first four fields. */
void read_submit(ReadQueue *queue, Read *read);

/* When the reply is sent or the connection is lost. The read need not have been submitted. */
void read_finish(Read *read);
