/* Limits the open connections, and the memory for their request bodies.
 *
 * Each kind of caller has its own pool of connections, so that no kind can crowd out another. A
 * full pool closes an old connection and never refuses a new one. Otherwise idle connections could
 * keep everyone else out. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

#include "common/error.h"
#include "common/map.h"

#define POOL_CLIENTS_MAX 1024U
#define OWNER_CLIENTS_MAX 128U

/* All the connections in a pool that come from one user, address or certificate. */
typedef struct ClientOwner {
	const char *name;
	TAILQ_HEAD(, Client) clients; /* the one whose last request is oldest comes first */
	size_t count;

	/* These belong to the read queue. */
	size_t waiting_reads, unread_bytes;
	uint64_t served_usec;
} ClientOwner;

typedef struct ClientPool {
	size_t limit, limit_per_owner, count;
	Map owners; /* of ClientOwner */

	size_t body_bytes;
	Map body_bytes_by_owner; /* of size_t. A body can outlast its owner's last client. */

	uint64_t log_minute_usec; /* when the current minute began */
	size_t log_count;         /* of the messages in that minute, written or not */
} ClientPool;

typedef struct Client {
	int fd;
	ClientPool *pool;
	ClientOwner *owner; /* NULL once the client is dropped */
	TAILQ_ENTRY(Client) link;

	void (*on_drop)(void *context); /* may be NULL */
	void *context;
} Client;

/* Memory that is reserved for one request's body. A zeroed reservation holds nothing. */
typedef struct BodyReservation {
	ClientPool *pool;
	size_t *owner_bytes;
	size_t bytes;
} BodyReservation;

/* Both lower the limits if the process may not open that many files. */
void client_pool_init(ClientPool *pool, size_t limit_per_owner);
void client_pool_init_for_nodes(ClientPool *pool);

/* Moves the client to the pool. If that exceeds a limit, another client is dropped. */
void client_join(Client *client, ClientPool *pool, const char *owner_name);

/* Call this for each request. Of its owner's clients, this one will then be dropped last. */
void client_touch(Client *client);

/* Shuts the socket down, so that the HTTP server closes the connection. */
void client_drop(Client *client, const char *why);

/* Call this when the connection closes. */
void client_leave(Client *client);

/* Fails with -EAGAIN if the pool or the client's owner already has too much reserved. */
int client_reserve_body(const Client *client, size_t bytes, BodyReservation *reservation,
			Error *error);
void client_release_body(const BodyReservation *reservation);

/* Logs a message that a caller can cause at will. Each pool logs only a few per minute. */
void client_log(const Client *client, int priority, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
