/* The server of the web page and the metrics: plain HTTP, and only for reading. */
#pragma once

#include "central/handler/executor.h"

typedef struct Web Web;

/* Returns NULL if Web= is off, or if it cannot start. That is only logged: the pool's accounting
 * matters more than its page. */
Web *web_start(sd_event *loop, const Site *site, Desk *desk);

void web_stop(Web *web);
