/* Runs the event loop of a systemd service, and tells systemd how the service is. */
#pragma once

#include <systemd/sd-event.h>

#include "common/error.h"

/* Logs to the journal if systemd started this program, else to standard error. */
void service_choose_log(void);

/* The path of a file that the service keeps. It is in systemd's StateDirectory=. For a program that
 * was started by hand, it is beside the file `neighbour`. The caller frees the path. */
char *service_state_path(const char *name, const char *neighbour);

/* Makes a loop that notifies the watchdog, and ends on SIGTERM or SIGINT. SIGHUP calls `reload`, or
 * ends the loop if that is NULL. Call this before any thread starts, since threads inherit the
 * signal mask. */
int service_loop_new(sd_event **loop, sd_event_signal_handler_t reload, void *context,
		     Error *error);

/* Tells systemd that the service is ready and runs the loop. Returns the exit status. */
int service_run(sd_event *loop);

/* For a service that cannot start: logs why, and has `systemctl status` show it. Returns the exit
 * status. */
int service_fail(const Error *error);
