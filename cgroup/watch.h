/* Notices when a job's cgroup, its payload or a child of that empties, fills, freezes or thaws. */
#pragma once

#include <stdbool.h>
#include <systemd/sd-event.h>

typedef struct Watch Watch;

/* `cgroup` must stay open for as long as the watch. `payload` is the name of a child of it, or
 * NULL. `changed` must not free the watch. */
int watch_new(sd_event *loop, int cgroup, const char *payload, void (*changed)(void *context),
	      void *context, Watch **watch);

/* False while a child of the payload could not be watched. */
bool watch_is_complete(const Watch *watch);

void watch_free(Watch *watch);
