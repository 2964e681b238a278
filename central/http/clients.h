/* Limits on open connections. Each kind of caller has a pool of its own, so that no kind can take
 * the places of another. A full pool closes an old connection and never refuses a new one, since
 * idle connections could otherwise keep everyone else out. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "protocol/record.h"

#define POOL_CLIENTS_MAX 1024U
#define OWNER_CLIENTS_MAX 128U

/* All the connections in a pool that come from one user, address or certificate. */
typedef struct ClientOwner {
	char name[NAME_SIZE];
	TAILQ_HEAD(, Client) clients; /* the one whose last request is oldest comes first */
	size_t count;
	TAILQ_ENTRY(ClientOwner) link;

	/* For the queue of reads. */
	size_t waiting_reads, unread_bytes;
	uint64_t served_usec;
} ClientOwner;

typedef struct ClientPool {
	size_t most, most_per_owner, count;
	TAILQ_HEAD(, ClientOwner) owners; /* the oldest comes first */
	void *owners_by_name;

	uint64_t log_minute_usec; /* when it began */
	size_t log_count;         /* of the messages since then, written or not */
} ClientPool;

typedef struct Client {
	int fd;
	ClientPool *pool;
	ClientOwner *owner; /* NULL once the client is dropped */
	TAILQ_ENTRY(Client) link;

	void (*on_drop)(void *context); /* may be NULL */
	void *context;
} Client;

/* Both lower the limits if the process may not open that many files. */
void client_pool_init(ClientPool *pool, size_t most_per_owner);
void client_pool_init_for_nodes(ClientPool *pool);

/* Moves the client to the pool, which drops another one if it must. */
void client_join(Client *client, ClientPool *pool, const char *owner_name);

/* For each request. It makes the client the last of its owner's to be dropped. */
void client_touch(Client *client);

/* Shuts the socket down, which has the HTTP server close the connection. */
void client_drop(Client *client, const char *why);

/* For a connection that is closing. */
void client_leave(Client *client);

/* For any message that a caller can cause at will. A pool writes only so many a minute. */
void client_log(const Client *client, int priority, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
