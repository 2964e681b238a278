/* Serves the web page and the metrics, over plain HTTP and only for reading. */
#pragma once

#include "central/handler/executor.h"

typedef struct WebServer WebServer;

/* Returns NULL if Web= is off, or if the server cannot start. A failure is only logged, because
 * accounting must go on without the page. */
WebServer *web_server_start(sd_event *loop, const Site *site, Executor *reader);

void web_server_stop(WebServer *server);
