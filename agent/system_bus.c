#include "agent/system_bus.h"

#include <errno.h>

#include "agent/api.h"
#include "agent/caller.h"
#include "agent/ration.h"
#include "agent/reply.h"
#include "common/log.h"
#include "protocol/bus.h"

/* dbus-daemon counts an answer against its sender until the caller has read it, and stops reading
 * from a sender at 127 MiB. A sender cannot tell what has been read. So after this much the agent
 * moves its name to a new connection, and it closes the old one after as much again. That also
 * bounds what waits in the agent for a bus that reads nothing. */
#define RENEW_AFTER_BYTES (32 << 20)

/* For what is not counted by its size. The largest such answer is the one to Introspect. */
#define SMALL_MESSAGE_BYTES 512
#define PLAIN_ANSWER_BYTES 8192

#define RETRY_USEC USEC_PER_SEC
#define AWAIT_NAME_USEC (3 * USEC_PER_SEC)

/* RequestName's answer. */
#define PRIMARY_OWNER 1

struct SystemBus {
	Agent *agent;
	sd_bus *current;  /* NULL while there is no connection */
	sd_bus *previous; /* for the calls that came in on it */
	bool has_name;
	bool has_complained;
	size_t sent_bytes; /* since the last renewal */
	sd_event_source *renewal;
};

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

static void retry(SystemBus *bus, const char *cause)
{
	if (!bus->has_complained)
		log_warning("Only root can reach cgquotad until it is back on the system bus: %s",
			    cause);
	bus->has_complained = true;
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

	if (bus->has_complained)
		log_info("cgquotad is back on the system bus");
	bus->has_complained = false;
	bus->has_name = true;
	return 1;
}

/* Sees each message first. It turns away a user who calls too often before the call costs anything.
 */
static int screen_call(sd_bus_message *call, void *bus, sd_bus_error *unused)
{
	Caller caller = { 0 };
	Error error;

	if (!sd_bus_message_is_method_call(call, NULL, NULL))
		return 0;

	system_bus_count(bus, SMALL_MESSAGE_BYTES);
	int r = caller_identify(call, &caller, &error);
	if (r == -EAGAIN && (r = caller_look_up(call, &error)) >= 0)
		return 1;
	if (r >= 0 && !ration_take_call(caller.uid))
		r = fail(&error, -EBUSY, "You call cgquotad too often. Try again.");
	if (r < 0)
		return reply_failure(call, r, &error);

	/* The error for an unknown object quotes its path. */
	system_bus_count(bus, PLAIN_ANSWER_BYTES + strlen(sd_bus_message_get_path(call)));
	return 0;
}

static int connect_current(SystemBus *bus)
{
	int r = sd_bus_open_system(&bus->current);
	if (r >= 0)
		r = sd_bus_match_signal_async(bus->current, NULL, NULL, NULL,
					      "org.freedesktop.DBus.Local", "Disconnected",
					      on_disconnected, NULL, bus);
	if (r >= 0)
		r = sd_bus_add_filter(bus->current, NULL, screen_call, bus);
	/* Users' calls come after jobs' events and after root's calls. */
	if (r >= 0)
		r = api_serve(bus->agent, bus->current, SD_EVENT_PRIORITY_NORMAL + 1);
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

int system_bus_open(Agent *agent, Error *error)
{
	SystemBus *bus = agent->bus = NEW(SystemBus, 1);

	bus->agent = agent;
	int r = sd_event_add_time(agent->loop, &bus->renewal, CLOCK_MONOTONIC, USEC_INFINITY, 1,
				  on_renewal, bus);
	if (r < 0)
		return fail_errno(error, r, "Cannot set up the event loop");

	renew(bus);
	return 0;
}

void system_bus_await_name(SystemBus *bus)
{
	uint64_t until = now_usec(CLOCK_MONOTONIC) + AWAIT_NAME_USEC;

	for (int r = 0; r >= 0 && bus->current && !bus->has_name;)
		r = bus_process_until(bus->current, until);
}

void system_bus_count(SystemBus *bus, size_t bytes)
{
	bus->sent_bytes += bytes;
	if (bus->sent_bytes >= RENEW_AFTER_BYTES)
		renew_in(bus, 0);
}

void system_bus_emit(SystemBus *bus, const char *signal)
{
	sd_bus *connection = bus->current ? bus->current : bus->previous;

	if (connection &&
	    sd_bus_emit_signal(connection, AGENT_OBJECT, AGENT_INTERFACE, signal, "") >= 0)
		system_bus_count(bus, SMALL_MESSAGE_BYTES);
}
