/* Runs blocking work on a thread beside the event loop. Tasks run and finish in order. */
#pragma once

#include <systemd/sd-event.h>

#include "common/error.h"

typedef struct Worker Worker;
typedef void (*TaskStep)(void *task);

int worker_start(sd_event *loop, const char *name, Worker **worker, Error *error);

/* Calls `run` on the thread and then `finish` on the loop. */
void worker_submit(Worker *worker, TaskStep run, TaskStep finish, void *task);

/* The number of tasks that have not finished. */
size_t worker_backlog(const Worker *worker);

/* Blocks the loop until the oldest task of the backlog has finished. */
void worker_wait(Worker *worker);

/* Blocks the loop until all tasks have finished, also those that are submitted meanwhile. */
void worker_drain(Worker *worker);
