#include "central/http/clients.h"

#include <search.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/duration.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"

#define NODE_CLIENTS_MAX 120000U
/* For the five other pools, the store, and connections that are dropped but not yet closed. */
#define FILES_BESIDE_NODES ((size_t)8 * POOL_CLIENTS_MAX)
#define MESSAGES_PER_MINUTE 20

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

void client_pool_init(ClientPool *pool, size_t most_per_owner)
{
	size_t files = raise_file_limit();

	*pool = (ClientPool){ MIN(POOL_CLIENTS_MAX, files / 16), .most_per_owner = most_per_owner };
	TAILQ_INIT(&pool->owners);
}

void client_pool_init_for_nodes(ClientPool *pool)
{
	size_t files = raise_file_limit();

	/* Many nodes may share one certificate that has all their names. */
	client_pool_init(pool, NODE_CLIENTS_MAX);
	pool->most = MIN(NODE_CLIENTS_MAX, files - MIN(files / 2, FILES_BESIDE_NODES));
}

/* An owner begins with its name. */
static int compare_names(const void *left, const void *right)
{
	return strcmp(left, right);
}

static ClientOwner *find_or_add_owner(ClientPool *pool, const char *name)
{
	AUTO_FREE ClientOwner *added = NEW(ClientOwner, 1);

	TEXT_COPY(added->name, name);
	ClientOwner **found = allocated(tsearch(added, &pool->owners_by_name, compare_names));
	if (*found != added)
		return *found;

	/* It queues behind those that wait already, so that reconnecting gains nothing. */
	added->served_usec = now_usec(CLOCK_MONOTONIC);
	TAILQ_INIT(&added->clients);
	TAILQ_INSERT_TAIL(&pool->owners, added, link);
	return TAKE(added);
}

static const ClientOwner *largest_owner(const ClientPool *pool)
{
	const ClientOwner *largest = TAILQ_FIRST(&pool->owners), *owner;

	TAILQ_FOREACH (owner, &pool->owners, link)
		if (owner->count > largest->count)
			largest = owner;
	return largest;
}

void client_join(Client *client, ClientPool *pool, const char *owner_name)
{
	client_leave(client);

	ClientOwner *owner = client->owner = find_or_add_owner(pool, owner_name);
	client->pool = pool;
	TAILQ_INSERT_TAIL(&owner->clients, client, link);
	owner->count++;
	pool->count++;

	if (owner->count > pool->most_per_owner)
		client_drop(TAILQ_FIRST(&owner->clients), "It has too many connections.");
	else if (pool->count > pool->most)
		client_drop(TAILQ_FIRST(&largest_owner(pool)->clients),
			    "All places are taken, and it has the most.");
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
	if (--owner->count > 0)
		return;

	tdelete(owner, &client->pool->owners_by_name, compare_names);
	TAILQ_REMOVE(&client->pool->owners, owner, link);
	free(owner);
}

static bool may_log(ClientPool *pool)
{
	uint64_t now = now_usec(CLOCK_MONOTONIC);

	if (pool->log_count == 0 || now - pool->log_minute_usec >= USEC_PER_MINUTE) {
		if (pool->log_count > MESSAGES_PER_MINUTE)
			log_warning("Messages about callers that were left out: %zu",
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
