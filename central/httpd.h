/* Runs a libmicrohttpd daemon inside an sd-event loop. */
#pragma once

#include <microhttpd.h>
#include <systemd/sd-event.h>

#include "common/error.h"
#include "common/json.h"

#define HTTPD_FLAGS (MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME)

typedef struct Httpd {
	struct MHD_Daemon *daemon;
	sd_event_source *activity;
	sd_event_source *timeout;
	unsigned quiet_runs; /* since the last pause. Zero it when a request moves on. */
} Httpd;

/* Takes what MHD_start_daemon returned for HTTPD_FLAGS, even if that is NULL. */
int httpd_attach(Httpd *httpd, sd_event *loop, struct MHD_Daemon *daemon, Error *error);

void httpd_resume(Httpd *httpd, struct MHD_Connection *connection);

/* Those of the request's query, as a new object of strings. */
json_t *httpd_parameters(struct MHD_Connection *connection);

/* No connection may be suspended. */
void httpd_clear(Httpd *httpd);
