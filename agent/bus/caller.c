#include "agent/bus/caller.h"

#include <errno.h>

#include "agent/bus/reply.h"
#include "common/map.h"
#include "common/memory.h"
#include "common/text.h"

#define BUS_DAEMON "org.freedesktop.DBus"
#define UNKNOWN_CALLER "Cannot tell who is calling"

/* Beyond this many senders the oldest is forgotten. Its next call is looked up again. */
#define CACHE_SIZE 1024

/* The bus lets one connection wait for this many answers. */
#define CALLS_WAITING_MAX 128

/* A bus never gives two connections the same name, so what it said of a sender stays true. */
typedef struct BusSender {
	const sd_bus *bus;
	Caller caller;
	bool is_known;
	sd_bus_slot *lookup;    /* the request to the bus daemon, until that has answered */
	sd_bus_message **calls; /* that wait for the answer */
	size_t call_count;
} BusSender;

static Map senders;

static char *key_of(sd_bus_message *call)
{
	return string_format("%p %s", (void *)sd_bus_message_get_bus(call),
			     sd_bus_message_get_sender(call));
}

static int read_socket_credentials(sd_bus *bus, Caller *caller, Error *error)
{
	AUTO(sd_bus_creds_unref) sd_bus_creds *credentials = NULL;

	int r = sd_bus_get_owner_creds(bus, SD_BUS_CREDS_EUID | SD_BUS_CREDS_PID, &credentials);
	if (r >= 0)
		r = sd_bus_creds_get_euid(credentials, &caller->uid);
	if (r >= 0)
		r = sd_bus_creds_get_pid(credentials, &caller->pid);
	return r < 0 ? fail_errno(error, r, UNKNOWN_CALLER) : 0;
}

int caller_identify(sd_bus_message *call, Caller *caller, Error *error)
{
	sd_bus *bus = sd_bus_message_get_bus(call);

	/* On the private socket no bus daemon checks the sender's name. */
	if (!sd_bus_is_bus_client(bus))
		return read_socket_credentials(bus, caller, error);
	if (!sd_bus_message_get_sender(call))
		return fail(error, -EPERM, UNKNOWN_CALLER);

	AUTO_FREE char *key = key_of(call);
	const BusSender *sender = map_find(&senders, key);
	if (!sender || !sender->is_known)
		return fail(error, -EAGAIN, UNKNOWN_CALLER);
	*caller = sender->caller;
	return 0;
}

static void end_lookup(BusSender *sender)
{
	sender->lookup = sd_bus_slot_unref(sender->lookup);
	while (sender->call_count > 0)
		sd_bus_message_unref(sender->calls[--sender->call_count]);
	free(TAKE(sender->calls));
}

/* The pid stays 0 if the bus does not know it. No check passes for that. */
static bool read_credentials(sd_bus_message *answer, Caller *caller)
{
	bool has_uid = false;
	const char *key;
	uint32_t pid = 0;

	int r = sd_bus_message_enter_container(answer, 'a', "{sv}");
	while (r > 0 && (r = sd_bus_message_enter_container(answer, 'e', "sv")) > 0 &&
	       (r = sd_bus_message_read(answer, "s", &key)) > 0) {
		if (text_equal(key, "UnixUserID"))
			has_uid = sd_bus_message_read(answer, "v", "u", &caller->uid) > 0;
		else if (text_equal(key, "ProcessID"))
			sd_bus_message_read(answer, "v", "u", &pid);
		else
			sd_bus_message_skip(answer, "v");
		r = sd_bus_message_exit_container(answer);
	}
	caller->pid = (pid_t)pid;
	return r >= 0 && has_uid;
}

static int on_credentials(sd_bus_message *answer, void *context, sd_bus_error *unused)
{
	sd_bus *bus = sd_bus_message_get_bus(answer);
	BusSender *sender = context;

	sender->is_known = read_credentials(answer, &sender->caller);
	for (size_t i = 0; i < sender->call_count; i++)
		if (!sender->is_known || sd_bus_enqueue_for_read(bus, sender->calls[i]) < 0)
			reply_failure(sender->calls[i], -EIO, &(Error){ UNKNOWN_CALLER });
	end_lookup(sender);
	return 1;
}

int caller_look_up(sd_bus_message *call, Error *error)
{
	sd_bus *bus = sd_bus_message_get_bus(call);
	AUTO_FREE char *key = key_of(call);
	int r = 0;

	MAP_FOREACH (&senders, BusSender, oldest) {
		if (map_count(&senders) < CACHE_SIZE)
			break;
		if (!oldest->lookup)
			map_remove(&senders, oldest);
	}

	BusSender *sender = MAP_ENSURE(&senders, key, BusSender);
	sender->bus = bus;
	if (!sender->lookup)
		r = sd_bus_call_method_async(bus, &sender->lookup, BUS_DAEMON,
					     "/org/freedesktop/DBus", BUS_DAEMON,
					     "GetConnectionCredentials", on_credentials, sender,
					     "s", sd_bus_message_get_sender(call));
	if (r < 0)
		return fail_errno(error, r, UNKNOWN_CALLER);
	if (sender->call_count == CALLS_WAITING_MAX)
		return fail(error, -EBUSY, "Too many of your calls wait for cgquotad. Try again.");

	APPEND(sender->calls, sender->call_count, sd_bus_message_ref(call));
	return 0;
}

void caller_forget_bus(const sd_bus *bus)
{
	MAP_FOREACH (&senders, BusSender, sender)
		if (sender->bus == bus) {
			end_lookup(sender);
			map_remove(&senders, sender);
		}
}

int caller_require_root(sd_bus_message *call, const char *action, Error *error)
{
	Caller caller;

	int r = caller_identify(call, &caller, error);
	if (r >= 0 && caller.uid != 0)
		return fail(error, -EPERM, "Only root may %s.", action);
	return r;
}
