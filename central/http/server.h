/* Runs a libmicrohttpd daemon inside an sd-event loop. */
#pragma once

#include <limits.h>
#include <microhttpd.h>
#include <systemd/sd-event.h>

#include "common/error.h"
#include "common/json.h"

#define HTTPD_FLAGS (MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME)
/* At its own limit libmicrohttpd would accept nobody. The pools of clients keep the number down. */
#define HTTPD_CONNECTION_LIMIT ((unsigned)INT_MAX)

typedef struct Httpd {
	struct MHD_Daemon *daemon;
	sd_event_source *activity;
	sd_event_source *timeout;
	sd_event_source *resumption;
	unsigned quiet_runs; /* since the last pause. Zero it when a request moves on. */
} Httpd;

/* Takes what MHD_start_daemon returned for HTTPD_FLAGS, even if that is NULL. */
int httpd_attach(Httpd *httpd, sd_event *loop, struct MHD_Daemon *daemon, Error *error);

/* It only asks for a run, so the daemon's own callbacks may call it. */
void httpd_resume(Httpd *httpd, struct MHD_Connection *connection);

/* Returns the socket of a new connection, and limits what the kernel buffers for it. */
int httpd_prepare_socket(struct MHD_Connection *connection);

/* What the daemon's connection callback has stored. */
void *httpd_socket_context(struct MHD_Connection *connection);

/* Those of the request's query, as a new object of strings. */
json_t *httpd_parameters(struct MHD_Connection *connection);

/* Serves the connections that were resumed. None may be suspended, then or afterwards. */
void httpd_clear(Httpd *httpd);
