/* Serves the JSON API on one listening socket, and checks each caller's rights. */
#pragma once

#include "central/auth/tls_files.h"
#include "central/ingest/queue.h"

typedef struct ApiServer ApiServer;

/* Takes over the descriptor `listener`. `tls` is NULL for a Unix socket. */
int api_server_start(sd_event *loop, int listener, const TlsFiles *tls, Executors *executors,
		     IngestQueue *ingest, ApiServer **server, Error *error);

/* Answers the writes and the running read, and drops all other requests. */
void api_server_stop(ApiServer *server);
