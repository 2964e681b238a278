#include "central/http/read_queue.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/duration.h"

#define OWNER_READS_MAX 64
#define OWNER_UNREAD_BYTES_MAX ((size_t)16 << 20)
#define UNREAD_BYTES_MAX ((size_t)64 << 20)

void read_queue_init(ReadQueue *queue, Worker *worker, bool for_admins)
{
	*queue = (ReadQueue){ worker, .for_admins = for_admins };
	TAILQ_INIT(&queue->waiting);
	TAILQ_INIT(&queue->answered);
}

/* Takes the read out of its list and out of the sums. */
static void release(Read *read)
{
	ReadQueue *queue = read->queue;

	if (read->state == READ_WAITING) {
		TAILQ_REMOVE(&queue->waiting, read, link);
		read->client->owner->waiting_reads--;
	} else if (read->state == READ_ANSWERED) {
		TAILQ_REMOVE(&queue->answered, read, link);
		read->client->owner->unread_bytes -= read->reply_bytes;
		queue->unread_bytes -= read->reply_bytes;
	}
	read->state = READ_NONE;
	read->client->on_drop = NULL;
}

static void cancel(void *context)
{
	Read *read = context;
	bool was_waiting = read->state == READ_WAITING;

	release(read);
	if (was_waiting)
		read->resume(read->context);
}

/* Picks the first read of the owner that was served longest ago. An owner with too many unread
 * replies must wait, unless it is an admin: root's other programs must not block the feed. */
static Read *choose_next(const ReadQueue *queue)
{
	Read *next = NULL, *read;

	TAILQ_FOREACH (read, &queue->waiting, link) {
		const ClientOwner *owner = read->client->owner;

		if ((queue->for_admins || owner->unread_bytes < OWNER_UNREAD_BYTES_MAX) &&
		    (!next || owner->served_usec < next->client->owner->served_usec))
			next = read;
	}
	return next;
}

/* The largest reply is not counted, so that one of any size can be sent. */
static bool holds_too_much(const ReadQueue *queue)
{
	size_t largest = 0;
	const Read *read;

	TAILQ_FOREACH (read, &queue->answered, link)
		largest = MAX(largest, read->reply_bytes);
	return queue->unread_bytes - largest > UNREAD_BYTES_MAX;
}

static void run(void *context)
{
	Read *read = context;
	uint64_t began_usec = now_usec(CLOCK_MONOTONIC);

	read->work(read->context);
	read->queue->run_usec = now_usec(CLOCK_MONOTONIC) - began_usec;
}

static void on_answered(void *context)
{
	Read *read = context;
	ReadQueue *queue = read->queue;

	if (read->client->owner) {
		read->state = READ_ANSWERED;
		TAILQ_INSERT_TAIL(&queue->answered, read, link);
		read->client->owner->served_usec = now_usec(CLOCK_MONOTONIC);
		read->client->owner->unread_bytes += read->reply_bytes;
		queue->unread_bytes += read->reply_bytes;
	}
	while (holds_too_much(queue))
		client_drop(
			TAILQ_FIRST(&queue->answered)->client,
			"Too many replies are unread, and the reply on this connection is the oldest.");
	read->resume(read->context);
}

/* SQLite can reset its log only between reads, so reads without a pause would fill the disk. */
static void pause_thread(void *context)
{
	const ReadQueue *queue = context;

	if (!queue->for_admins)
		usleep((useconds_t)MIN(queue->run_usec / 8, USEC_PER_SEC / 2));
}

static void start_next(ReadQueue *queue);

static void on_thread_free(void *context)
{
	ReadQueue *queue = context;

	queue->busy = false;
	start_next(queue);
}

static void start_next(ReadQueue *queue)
{
	Read *read = queue->busy ? NULL : choose_next(queue);

	if (!read)
		return;

	TAILQ_REMOVE(&queue->waiting, read, link);
	read->client->owner->waiting_reads--;
	read->state = READ_RUNNING;
	queue->busy = true;
	worker_submit(queue->worker, run, on_answered, read);
	worker_submit(queue->worker, pause_thread, on_thread_free, queue);
}

int read_submit(ReadQueue *queue, Read *read, Error *error)
{
	ClientOwner *owner = read->client->owner;

	if (owner->waiting_reads >= OWNER_READS_MAX)
		return fail(error, -EAGAIN, "Too many requests of %s are waiting. Try again.",
			    owner->name);

	read->queue = queue;
	read->state = READ_WAITING;
	read->client->on_drop = cancel;
	read->client->context = read;
	owner->waiting_reads++;
	TAILQ_INSERT_TAIL(&queue->waiting, read, link);
	start_next(queue);
	return 0;
}

void read_finish(Read *read)
{
	if (!read->queue)
		return;

	release(read);
	start_next(read->queue);
}

void read_queue_stop(ReadQueue *queue)
{
	while (!TAILQ_EMPTY(&queue->waiting))
		cancel(TAILQ_FIRST(&queue->waiting));
	while (queue->busy)
		worker_wait(queue->worker);
}
