#include "agent/bus/system_bus.h"

#include <errno.h>

#include "agent/bus/caller.h"
#include "agent/bus/rate_limit.h"
#include "agent/bus/reply.h"
#include "common/log.h"
#include "protocol/bus.h"

/* dbus-daemon counts an answer against its sender until the caller has read it, and stops reading
 * from a sender at 127 MiB. A sender cannot tell what has been read. So after this much the agent
 * moves its name to a new connection, and it closes the old one after as much again. That also
 * bounds what waits in the agent for a bus that reads nothing. */
#define RENEW_AFTER_BYTES (32 << 20)

/* The bus drops a connection that sends it a message of 32 MiB. */
#define ANSWER_BYTES_MAX (30 << 20)

/* Small messages are counted at these sizes. The largest of them is the answer to Introspect. */
#define SMALL_MESSAGE_BYTES 512
#define PLAIN_ANSWER_BYTES 8192

#define RETRY_USEC USEC_PER_SEC
#define NAME_TIMEOUT_USEC (3 * USEC_PER_SEC)

/* RequestName answers this on success. */
#define PRIMARY_OWNER 1

struct SystemBus {
	const BusObject *object;
	sd_bus *current;  /* NULL while there is no connection */
	sd_bus *previous; /* for the calls that came in on it */
	bool has_name;
	bool is_failing;
	size_t sent_bytes; /* since the last renewal */
	sd_event_source *renewal;
};

int bus_object_serve(const BusObject *object, sd_bus *connection, int priority,
		     sd_bus_message_handler_t on_close, void *context)
{
	/* An agent that stops must not wait for a peer to read. */
	int r = sd_bus_set_close_on_exit(connection, false);
	if (r >= 0)
		r = sd_bus_match_signal_async(connection, NULL, NULL, NULL,
					      "org.freedesktop.DBus.Local", "Disconnected",
					      on_close, NULL, context);
	if (r >= 0)
		r = sd_bus_add_object_vtable(connection, NULL, AGENT_OBJECT, AGENT_INTERFACE,
					     object->vtable, object->context);
	return r < 0 ? r : sd_bus_attach_event(connection, object->loop, priority);
}

static void disconnect(sd_bus **connection)
{
	if (*connection)
		caller_forget_bus(*connection);
	*connection = sd_bus_close_unref(*connection);
}

static void renew_in(SystemBus *bus, uint64_t usec)
{
	sd_event_source_set_time_relative(bus->renewal, usec);
	sd_event_source_set_enabled(bus->renewal, SD_EVENT_ONESHOT);
}

static void count_sent(SystemBus *bus, size_t bytes)
{
	bus->sent_bytes += bytes;
	if (bus->sent_bytes >= RENEW_AFTER_BYTES)
		renew_in(bus, 0);
}

static void retry(SystemBus *bus, const char *cause)
{
	if (!bus->is_failing)
		log_warning("Only root can reach cgquotad until it is back on the system bus: %s",
			    cause);
	bus->is_failing = true;
	bus->has_name = false;
	disconnect(&bus->current);
	renew_in(bus, RETRY_USEC);
}

static int on_disconnected(sd_bus_message *signal, void *context, sd_bus_error *unused)
{
	sd_bus *connection = sd_bus_message_get_bus(signal);
	SystemBus *bus = context;

	if (sd_bus_is_open(connection) > 0)
		return 0;
	if (connection == bus->current)
		retry(bus, "the bus closed the connection");
	else
		disconnect(&bus->previous);
	return 1;
}

static int on_name(sd_bus_message *answer, void *context, sd_bus_error *unused)
{
	const sd_bus_error *failure = sd_bus_message_get_error(answer);
	SystemBus *bus = context;
	uint32_t outcome = 0;

	if (sd_bus_message_get_bus(answer) != bus->current)
		return 1;
	if (failure || sd_bus_message_read(answer, "u", &outcome) < 0 || outcome != PRIMARY_OWNER) {
		retry(bus, failure && failure->message ? failure->message
						       : "another program has its name");
		return 1;
	}

	if (bus->is_failing)
		log_info("cgquotad is back on the system bus");
	bus->is_failing = false;
	bus->has_name = true;
	return 1;
}

/* This sees each message first, so a call beyond the rate limit costs almost nothing. */
static int filter_call(sd_bus_message *call, void *bus, sd_bus_error *unused)
{
	Caller caller = { 0 };
	Error error;

	if (!sd_bus_message_is_method_call(call, NULL, NULL))
		return 0;

	count_sent(bus, SMALL_MESSAGE_BYTES);
	int r = caller_identify(call, &caller, &error);
	if (r == -EAGAIN && (r = caller_look_up(call, &error)) >= 0)
		return 1;
	if (r >= 0)
		r = rate_limit_count_call(caller.uid, &error);
	if (r < 0)
		return reply_failure(call, r, &error);

	/* The error for an unknown object quotes its path. */
	count_sent(bus, PLAIN_ANSWER_BYTES + strlen(sd_bus_message_get_path(call)));
	return 0;
}

static int connect_current(SystemBus *bus)
{
	int r = sd_bus_open_system(&bus->current);
	if (r >= 0)
		r = sd_bus_add_filter(bus->current, NULL, filter_call, bus);
	/* Users' calls come after jobs' events and after root's calls. */
	if (r >= 0)
		r = bus_object_serve(bus->object, bus->current, SD_EVENT_PRIORITY_NORMAL + 1,
				     on_disconnected, bus);
	if (r >= 0)
		r = sd_bus_request_name_async(
			bus->current, NULL, AGENT_BUS_NAME,
			SD_BUS_NAME_ALLOW_REPLACEMENT | SD_BUS_NAME_REPLACE_EXISTING, on_name, bus);
	return r;
}

static void renew(SystemBus *bus)
{
	if (bus->sent_bytes >= RENEW_AFTER_BYTES) {
		disconnect(&bus->previous);
		bus->previous = TAKE(bus->current);
		bus->sent_bytes = 0;
	}

	int r = bus->current ? 0 : connect_current(bus);
	if (r < 0)
		retry(bus, strerror(-r));
}

static int on_renewal(sd_event_source *timer, uint64_t now, void *bus)
{
	renew(bus);
	return 0;
}

int system_bus_open(const BusObject *object, SystemBus **bus, Error *error)
{
	SystemBus *opened = *bus = NEW(SystemBus, 1);

	opened->object = object;
	int r = sd_event_add_time(object->loop, &opened->renewal, CLOCK_MONOTONIC, USEC_INFINITY, 1,
				  on_renewal, opened);
	if (r < 0)
		return fail_errno(error, r, "Cannot set up the event loop");

	renew(opened);
	return 0;
}

void system_bus_wait_for_name(SystemBus *bus)
{
	uint64_t until = now_usec(CLOCK_MONOTONIC) + NAME_TIMEOUT_USEC;

	for (int r = 0; r >= 0 && bus->current && !bus->has_name;)
		r = bus_process_until(bus->current, until);
}

int system_bus_count_answer(SystemBus *bus, sd_bus_message *call, uid_t uid, size_t bytes,
			    Error *error)
{
	if (!sd_bus_is_bus_client(sd_bus_message_get_bus(call)))
		return 0;

	/* The handler has checked this too, but other answers may have gone out since. */
	int r = rate_limit_check_bytes(uid, error);
	if (r < 0)
		return r;

	rate_limit_count_bytes(uid, bytes);
	if (bytes > ANSWER_BYTES_MAX)
		return fail(error, -EMSGSIZE,
			    "The answer is too large for the system bus. Ask as root.");
	count_sent(bus, bytes);
	return 0;
}

int system_bus_reply_text(SystemBus *bus, sd_bus_message *call, uid_t uid, const char *text)
{
	Error error;

	int r = system_bus_count_answer(bus, call, uid, strlen(text), &error);
	return r < 0 ? reply_failure(call, r, &error) : sd_bus_reply_method_return(call, "s", text);
}

void system_bus_emit(SystemBus *bus, const char *signal)
{
	sd_bus *connection = bus->current ? bus->current : bus->previous;

	if (connection &&
	    sd_bus_emit_signal(connection, AGENT_OBJECT, AGENT_INTERFACE, signal, "") >= 0)
		count_sent(bus, SMALL_MESSAGE_BYTES);
}
