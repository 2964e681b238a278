/* Tells when a job's cgroup, its payload or a cgroup directly below that empties, fills, freezes
 * or thaws. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>
#include <systemd/sd-event.h>

typedef struct Watch Watch;

/* One inotify queue for all jobs. It starts out zeroed, but for the loop. */
typedef struct Watcher {
	sd_event *loop;
	sd_event_source *queue;
	LIST_HEAD(, Watch) watches;
} Watcher;

/* `payload` is the name of a child of `path`, or NULL. `changed` must not free any watch. */
int watch_new(Watcher *watcher, const char *path, const char *payload,
	      void (*changed)(void *context), void *context, Watch **watch);

/* False while a child of the payload could not be watched. */
bool watch_is_whole(const Watch *watch);

void watch_free(Watch *watch);
