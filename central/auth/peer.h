/* Decides what the caller at the other end of a connection may do. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

#include "common/text.h"
#include "protocol/site.h"

typedef enum Right {
	RIGHT_READ = 1,
	RIGHT_REPORT = 2,
	RIGHT_ADMIN = 4,
} Right;

typedef struct Peer {
	unsigned rights;
	bool local;
	char label[NAME_SIZE]; /* for messages */
	char *node_names;      /* its certificate's names that match Nodes=, each ended by a NUL */
	size_t node_names_size;
} Peer;

/* Anyone on the machine may read. Root and central's own user may do everything. */
void peer_from_credentials(Peer *peer, const struct ucred *credentials);

/* For the holder of a valid certificate with these names. */
void peer_from_names(Peer *peer, char *const *names, size_t count, const Site *site);

void peer_clear(Peer *peer);

/* Fails with -EPERM, and with a message that names the setting that would give the right. */
int peer_require(const Peer *peer, Right right, Error *error);

/* The node must be named as in the certificate, in full or up to the first dot. */
int peer_require_node(const Peer *peer, const char *node, Error *error);
