/* JSON over HTTP on one listening socket, inside an sd-event loop. */
#pragma once

#include "central/auth/tls.h"
#include "central/handler/executor.h"

typedef struct Server Server;

typedef struct Desks {
	Desk reading;        /* for admins, and so for the feed */
	Desk public_reading; /* for all others, whose queries may take any time */
	Desk writing;
} Desks;

/* Takes the descriptor. `tls` is NULL for a Unix socket. */
int server_start(sd_event *loop, int listener, Tls *tls, Desks *desks, Server **server,
		 Error *error);

/* Answers the requests that are at a desk, and drops the rest. */
void server_stop(Server *server);
DEFINE_AUTO(Server, server_stop);
