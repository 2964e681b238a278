#include "os/worker.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/queue.h>

#include "common/memory.h"

typedef struct Entry {
	TaskStep run;
	TaskStep finish;
	void *task;
	STAILQ_ENTRY(Entry) link;
} Entry;

typedef STAILQ_HEAD(Queue, Entry) Queue;

struct Worker {
	pthread_mutex_t lock; /* of both queues */
	pthread_cond_t submitted;
	Queue waiting;
	Queue done;
	int done_fd; /* counts the entries of `done` */
	size_t backlog;
};

static void push(Worker *worker, Queue *queue, Entry *entry)
{
	pthread_mutex_lock(&worker->lock);
	STAILQ_INSERT_TAIL(queue, entry, link);
	pthread_mutex_unlock(&worker->lock);
}

static Entry *pop(Worker *worker, Queue *queue)
{
	pthread_mutex_lock(&worker->lock);
	while (STAILQ_EMPTY(queue))
		pthread_cond_wait(&worker->submitted, &worker->lock);
	Entry *entry = STAILQ_FIRST(queue);
	STAILQ_REMOVE_HEAD(queue, link);
	pthread_mutex_unlock(&worker->lock);
	return entry;
}

__attribute__((noreturn)) static void *run_tasks(void *context)
{
	Worker *worker = context;

	for (;;) {
		Entry *entry = pop(worker, &worker->waiting);
		entry->run(entry->task);
		push(worker, &worker->done, entry);
		eventfd_write(worker->done_fd, 1);
	}
}

static void finish_one(Worker *worker)
{
	eventfd_t one;

	if (eventfd_read(worker->done_fd, &one) < 0)
		return;

	AUTO_FREE Entry *entry = pop(worker, &worker->done);
	worker->backlog--;
	entry->finish(entry->task);
}

static int on_done(sd_event_source *source, int fd, uint32_t events, void *context)
{
	finish_one(context);
	return 0;
}

int worker_start(sd_event *loop, const char *name, Worker **worker, Error *error)
{
	AUTO_FREE Worker *started = NEW(Worker, 1);
	pthread_t thread;

	pthread_mutex_init(&started->lock, NULL);
	pthread_cond_init(&started->submitted, NULL);
	STAILQ_INIT(&started->waiting);
	STAILQ_INIT(&started->done);

	started->done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
	int r = started->done_fd < 0
			? -errno
			: sd_event_add_io(loop, NULL, started->done_fd, EPOLLIN, on_done, started);
	if (r >= 0)
		r = -pthread_create(&thread, NULL, run_tasks, started);
	if (r != 0)
		return fail_errno(error, r, "Cannot start the %s thread", name);

	pthread_setname_np(thread, name);
	pthread_detach(thread);
	*worker = TAKE(started);
	return 0;
}

void worker_submit(Worker *worker, TaskStep run, TaskStep finish, void *task)
{
	Entry *entry = NEW(Entry, 1);

	*entry = (Entry){ .run = run, .finish = finish, .task = task };
	worker->backlog++;
	push(worker, &worker->waiting, entry);
	pthread_cond_signal(&worker->submitted);
}

size_t worker_backlog(const Worker *worker)
{
	return worker->backlog;
}

void worker_wait(Worker *worker)
{
	poll(&(struct pollfd){ .fd = worker->done_fd, .events = POLLIN }, 1, -1);
	finish_one(worker);
}

void worker_drain(Worker *worker)
{
	while (worker->backlog > 0)
		worker_wait(worker);
}
