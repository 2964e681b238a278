/* The two ads that the startd leaves in a socket for each starter: the slot's, and what its
 * JOB_EXECUTION_TRANSFORM rules made of the job's. Asking the startd with condor_status instead
 * would cost as much CPU as the starter's whole work, and make the startd go over every slot. */
#pragma once

#include <stddef.h>

#include "common/error.h"

#define HANDOVER_SIZE_MAX (2 << 20)

/* Lines of the form `Name = expression`. */
typedef struct Ad {
	char **lines;
	size_t count;
} Ad;

typedef struct Handover {
	Ad slot;
	Ad overlay;
	char *bytes; /* owns the lines */

	/* The message as it was sent, and how many bytes of the socket its packets take. */
	char *original;
	size_t length, socket_length;
} Handover;

/* The socket of the startd that started this process. */
int handover_find_socket(Error *error);

/* Reads the ads, and leaves them in the socket for the real starter. */
int handover_peek(int socket, Handover *handover, Error *error);

/* Sets an attribute of the slot's ad or, with a NULL expression, takes it out. */
typedef struct Amendment {
	const char *name;
	const char *expression;
} Amendment;

/* Takes all out of the socket, and sends it again from `far_end` with the slot's ad amended. After
 * a failure the socket is of no use to a starter. */
int handover_amend(int socket, int far_end, const Handover *handover, const Amendment *amendments,
		   size_t count, Error *error);

void handover_clear(Handover *handover);

/* The attribute's expression, which the caller may change in place. NULL if there is none. */
char *ad_find(const Ad *ad, const char *name);
