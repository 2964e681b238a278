/* Reads and changes the two ads that the startd leaves in a socket for each starter. One is the
 * slot's ad. The other is the overlay: the job's attributes that JOB_EXECUTION_TRANSFORM rules set.
 *
 * Asking the startd with condor_status would cost as much CPU as the starter's whole work, and
 * would make the startd evaluate every slot. */
#pragma once

#include <stddef.h>

#include "common/error.h"

#define HANDOVER_SIZE_MAX (2 << 20)

/* Lines of the form `Name = expression`. */
typedef struct Ad {
	const char **lines;
	size_t count;
} Ad;

typedef struct Handover {
	Ad slot;
	Ad overlay;
	char *bytes; /* the message without packet headers; the lines point into it */
	size_t length;
	size_t socket_length; /* of the message with its packet headers */
} Handover;

/* The socket of the startd that started this process. */
int handover_find_socket(Error *error);

/* Reads the ads, and leaves them in the socket for the real starter. */
int handover_peek(int socket, Handover *handover, Error *error);

/* Sets an attribute of the slot's ad, or removes it if the expression is NULL. */
typedef struct Amendment {
	const char *name;
	const char *expression;
} Amendment;

/* Reads everything from the socket, and sends it again from `peer` with the slot's ad changed.
 * After a failure a starter cannot use the socket. */
int handover_amend(int socket, int peer, const Handover *handover, const Amendment *amendments,
		   size_t count, Error *error);

void handover_clear(Handover *handover);

/* Returns the attribute's expression, or NULL. */
const char *ad_find(const Ad *ad, const char *name);
