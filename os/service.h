/* The event loop of a systemd service. */
#pragma once

#include <systemd/sd-event.h>

#include "common/error.h"

/* Logs to the journal if systemd started this program, else to standard error. */
void service_choose_log(void);

/* The path for a file that the service keeps: in the folder that systemd made for its state, or,
 * for a program that was started by hand, beside the file `neighbour`. The caller frees it. */
char *service_state_path(const char *name, const char *neighbour);

/* Makes a loop that feeds the watchdog, ends on SIGTERM or SIGINT, and calls `reload` on SIGHUP, or
 * without one ends then too. Call it before any thread starts: threads inherit the signal mask it
 * sets. */
int service_loop_new(sd_event **loop, sd_event_signal_handler_t reload, void *context,
		     Error *error);

/* Tells systemd that the service is ready and runs the loop. Returns the exit status. */
int service_run(sd_event *loop);

/* For a service that cannot start: logs why, and has `systemctl status` show it. Returns the exit
 * status. */
int service_fail(const Error *error);
