#include "agent/caller.h"

#include <errno.h>
#include <sys/queue.h>

#include "agent/reply.h"
#include "common/hash.h"
#include "common/memory.h"
#include "common/text.h"

#define BUS_DAEMON "org.freedesktop.DBus"
#define UNKNOWN_CALLER "Cannot tell who is calling"

/* A newcomer pushes out the sender at its place, which costs that one another look-up. */
#define TABLE_SIZE 1024

/* As many answers as the bus lets one connection wait for. */
#define CALLS_WAITING_MAX 128

/* A bus never gives two connections the same name, so what it said of one stays true. */
typedef struct Known {
	const sd_bus *bus;
	char *sender;
	Caller caller;
} Known;

/* A question to the bus, with the calls of one sender that wait for its answer. */
typedef struct Lookup {
	LIST_ENTRY(Lookup) link;
	sd_bus_slot *question;
	sd_bus_message **calls;
	size_t call_count;
} Lookup;

static Known known[TABLE_SIZE];
static LIST_HEAD(, Lookup) lookups;

static Known *place_of(sd_bus_message *call)
{
	return &known[hash_text(HASH_START, sd_bus_message_get_sender(call)) % TABLE_SIZE];
}

static bool is_from(sd_bus_message *call, const sd_bus *bus, const char *sender)
{
	return sd_bus_message_get_bus(call) == bus &&
	       text_equal(sd_bus_message_get_sender(call), sender);
}

static int ask_socket(sd_bus *bus, Caller *caller, Error *error)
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

	/* At the door a sender's name would be the caller's own invention. */
	if (!sd_bus_is_bus_client(bus))
		return ask_socket(bus, caller, error);
	if (!sd_bus_message_get_sender(call))
		return fail(error, -EPERM, UNKNOWN_CALLER);

	const Known *place = place_of(call);
	if (!is_from(call, place->bus, place->sender))
		return fail(error, -EAGAIN, UNKNOWN_CALLER);
	*caller = place->caller;
	return 0;
}

static void lookup_free(Lookup *lookup)
{
	LIST_REMOVE(lookup, link);
	sd_bus_slot_unref(lookup->question);
	while (lookup->call_count > 0)
		sd_bus_message_unref(lookup->calls[--lookup->call_count]);
	free(lookup->calls);
	free(lookup);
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
	Lookup *lookup = context;
	sd_bus *bus = sd_bus_message_get_bus(answer);
	Caller caller = { 0 };
	bool found = read_credentials(answer, &caller);

	if (found) {
		Known *place = place_of(lookup->calls[0]);

		free(place->sender);
		*place = (Known){ bus, string_copy(sd_bus_message_get_sender(lookup->calls[0])),
				  caller };
	}
	for (size_t i = 0; i < lookup->call_count; i++)
		if (!found || sd_bus_enqueue_for_read(bus, lookup->calls[i]) < 0)
			reply_failure(lookup->calls[i], -EIO, &(Error){ UNKNOWN_CALLER });
	lookup_free(lookup);
	return 1;
}

static int start_lookup(sd_bus *bus, const char *sender, Lookup **lookup)
{
	AUTO_FREE Lookup *started = NEW(Lookup, 1);

	int r = sd_bus_call_method_async(
		bus, &started->question, BUS_DAEMON, "/org/freedesktop/DBus", BUS_DAEMON,
		"GetConnectionCredentials", on_credentials, started, "s", sender);
	if (r < 0)
		return r;

	LIST_INSERT_HEAD(&lookups, started, link);
	*lookup = TAKE(started);
	return 0;
}

int caller_look_up(sd_bus_message *call, Error *error)
{
	const char *sender = sd_bus_message_get_sender(call);
	sd_bus *bus = sd_bus_message_get_bus(call);
	Lookup *lookup = LIST_FIRST(&lookups);

	while (lookup && !is_from(lookup->calls[0], bus, sender))
		lookup = LIST_NEXT(lookup, link);

	int r = lookup ? 0 : start_lookup(bus, sender, &lookup);
	if (r < 0)
		return fail_errno(error, r, UNKNOWN_CALLER);
	if (lookup->call_count == CALLS_WAITING_MAX)
		return fail(error, -EBUSY, "Too many of your calls wait for cgquotad. Try again.");

	APPEND(lookup->calls, lookup->call_count, sd_bus_message_ref(call));
	return 0;
}

void caller_forget_bus(const sd_bus *bus)
{
	for (Known *place = known; place < known + TABLE_SIZE; place++)
		if (place->bus == bus) {
			free(place->sender);
			*place = (Known){ 0 };
		}

	for (Lookup *lookup = LIST_FIRST(&lookups), *next; lookup; lookup = next) {
		next = LIST_NEXT(lookup, link);
		if (sd_bus_message_get_bus(lookup->calls[0]) == bus)
			lookup_free(lookup);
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
