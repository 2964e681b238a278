#include "central/http/clients.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/duration.h"
#include "common/log.h"
#include "protocol/wire.h"

#define NODE_CLIENTS_MAX 120000U
/* Descriptors for the five other pools, the database, and dropped connections that are still open.
 */
#define FILES_BESIDE_NODES ((size_t)8 * POOL_CLIENTS_MAX)
#define MESSAGES_PER_MINUTE 20
#define POOL_BODY_BYTES_MAX ((size_t)256 << 20)
#define OWNER_BODY_BYTES_MAX (2 * REPORT_BYTES_MAX)

/* The usual soft limit of 1,024 is there for select(), which central does not use. */
static size_t raise_file_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur < limit.rlim_max &&
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) == 0)
		return limit.rlim_max;
	return limit.rlim_cur;
}

void client_pool_init(ClientPool *pool, size_t limit_per_owner)
{
	size_t files = raise_file_limit();

	*pool = (ClientPool){ MIN(POOL_CLIENTS_MAX, files / 16),
			      .limit_per_owner = limit_per_owner };
}

void client_pool_init_for_nodes(ClientPool *pool)
{
	size_t files = raise_file_limit();

	/* Many nodes may share one certificate that has all their names. */
	client_pool_init(pool, NODE_CLIENTS_MAX);
	pool->limit = MIN(NODE_CLIENTS_MAX, files - MIN(files / 2, FILES_BESIDE_NODES));
}

static ClientOwner *ensure_owner(ClientPool *pool, const char *name)
{
	ClientOwner *owner = MAP_ENSURE(&pool->owners, name, ClientOwner);

	if (!owner->name) {
		owner->name = map_key_of(owner);
		/* A new owner waits behind the others, so that reconnecting gains nothing. */
		owner->served_usec = now_usec(CLOCK_MONOTONIC);
		TAILQ_INIT(&owner->clients);
	}
	return owner;
}

/* Among owners of equal size, this picks the oldest. */
static const ClientOwner *largest_owner(const ClientPool *pool)
{
	const ClientOwner *largest = map_first(&pool->owners);

	MAP_FOREACH (&pool->owners, ClientOwner, owner)
		if (owner->count > largest->count)
			largest = owner;
	return largest;
}

void client_join(Client *client, ClientPool *pool, const char *owner_name)
{
	client_leave(client);

	ClientOwner *owner = client->owner = ensure_owner(pool, owner_name);
	client->pool = pool;
	TAILQ_INSERT_TAIL(&owner->clients, client, link);
	owner->count++;
	pool->count++;

	if (owner->count > pool->limit_per_owner)
		client_drop(TAILQ_FIRST(&owner->clients), "It has too many connections.");
	else if (pool->count > pool->limit)
		client_drop(
			TAILQ_FIRST(&largest_owner(pool)->clients),
			"Central is at its limit of connections, and this caller has the most.");
}

void client_touch(Client *client)
{
	TAILQ_REMOVE(&client->owner->clients, client, link);
	TAILQ_INSERT_TAIL(&client->owner->clients, client, link);
}

void client_drop(Client *client, const char *why)
{
	client_log(client, LOG_WARNING, "Closing a connection of %s. %s", client->owner->name, why);
	shutdown(client->fd, SHUT_RDWR);
	if (client->on_drop)
		client->on_drop(client->context);
	client_leave(client);
}

void client_leave(Client *client)
{
	ClientOwner *owner = TAKE(client->owner);

	if (!owner)
		return;

	TAILQ_REMOVE(&owner->clients, client, link);
	client->pool->count--;
	if (--owner->count == 0)
		map_remove(&client->pool->owners, owner);
}

int client_reserve_body(const Client *client, size_t bytes, BodyReservation *reservation,
			Error *error)
{
	ClientPool *pool = client->pool;
	size_t *owner_bytes = map_find(&pool->body_bytes_by_owner, client->owner->name);

	if (bytes == 0)
		return 0;
	if (pool->body_bytes + bytes > POOL_BODY_BYTES_MAX ||
	    (owner_bytes ? *owner_bytes : 0) + bytes > OWNER_BODY_BYTES_MAX)
		return fail(error, -EAGAIN, "Too many requests are waiting. Try again.");

	owner_bytes = MAP_ENSURE(&pool->body_bytes_by_owner, client->owner->name, size_t);
	*owner_bytes += bytes;
	pool->body_bytes += bytes;
	*reservation = (BodyReservation){ pool, owner_bytes, bytes };
	return 0;
}

void client_release_body(const BodyReservation *reservation)
{
	if (!reservation->pool)
		return;

	reservation->pool->body_bytes -= reservation->bytes;
	*reservation->owner_bytes -= reservation->bytes;
	if (*reservation->owner_bytes == 0)
		map_remove(&reservation->pool->body_bytes_by_owner, reservation->owner_bytes);
}

static bool may_log(ClientPool *pool)
{
	uint64_t now = now_usec(CLOCK_MONOTONIC);

	if (pool->log_count == 0 || now - pool->log_minute_usec >= USEC_PER_MINUTE) {
		if (pool->log_count > MESSAGES_PER_MINUTE)
			log_warning("Left out %zu messages about callers, to keep the log short",
				    pool->log_count - MESSAGES_PER_MINUTE);
		pool->log_minute_usec = now;
		pool->log_count = 0;
	}
	if (++pool->log_count == MESSAGES_PER_MINUTE + 1)
		log_warning("Leaving out more messages about such callers for up to a minute");
	return pool->log_count <= MESSAGES_PER_MINUTE;
}

void client_log(const Client *client, int priority, const char *format, ...)
{
	va_list arguments;
	Error message;

	if (!may_log(client->pool))
		return;

	va_start(arguments, format);
	error_vformat(&message, format, arguments);
	va_end(arguments);
	log_write(priority, NULL, 0, "%s", message.text);
}
