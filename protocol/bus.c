#include "protocol/bus.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>

static int fail_not_running(Error *error)
{
	return fail(error, -EHOSTDOWN, "cgquotad is not running. See: systemctl status cgquotad");
}

static int connect_to_bus(sd_bus **bus, Error *error)
{
	int r = sd_bus_open_system(bus);

	return r < 0 ? fail_errno(error, r,
				  "Cannot reach cgquotad: no connection to the system bus")
		     : 0;
}

static int connect_to_private_socket(sd_bus **bus)
{
	AUTO(sd_bus_unref) sd_bus *opened = NULL;

	int r = sd_bus_new(&opened);
	if (r >= 0)
		r = sd_bus_set_address(opened, "unix:path=" AGENT_PRIVATE_SOCKET);
	if (r >= 0)
		r = sd_bus_start(opened);
	if (r >= 0)
		*bus = TAKE(opened);
	return r;
}

/* Root in a container may have the system bus, but not the private socket. */
static int connect_to_agent(sd_bus **bus, Error *error)
{
	if (geteuid() != 0)
		return connect_to_bus(bus, error);

	int r = connect_to_private_socket(bus);
	if (r == -ECONNREFUSED)
		return fail_not_running(error);
	if (r == -ENOENT || r == -EACCES)
		return connect_to_bus(bus, error) < 0 ? fail_not_running(error) : 0;
	return r < 0 ? fail_errno(error, r, "Cannot reach cgquotad at " AGENT_PRIVATE_SOCKET) : 0;
}

int bus_process_until(sd_bus *bus, uint64_t until_usec)
{
	uint64_t left = usec_sub(until_usec, now_usec(CLOCK_MONOTONIC));
	if (left == 0)
		return -ETIMEDOUT;

	int r = sd_bus_process(bus, NULL);
	if (r == 0)
		r = sd_bus_wait(bus, left);
	return r == -EINTR ? 0 : r;
}

/* sd_bus_call does not apply its timeout to the handshake. */
static int call_when_ready(sd_bus *bus, sd_bus_message *call, uint64_t timeout_usec,
			   sd_bus_error *failure, sd_bus_message **reply)
{
	uint64_t until = now_usec(CLOCK_MONOTONIC) + timeout_usec;
	int r = 0;

	while (r >= 0 && sd_bus_is_ready(bus) == 0)
		r = bus_process_until(bus, until);
	return r < 0 ? r : sd_bus_call(bus, call, timeout_usec, failure, reply);
}

static int call_with(sd_bus **bus, const char *method, uint64_t timeout_usec,
		     sd_bus_message **reply, Error *error, const char *types, va_list arguments)
{
	__attribute__((cleanup(sd_bus_error_free))) sd_bus_error failure = SD_BUS_ERROR_NULL;
	AUTO(sd_bus_message_unref) sd_bus_message *call = NULL;

	int r = *bus ? 0 : connect_to_agent(bus, error);
	if (r < 0)
		return r;

	r = sd_bus_message_new_method_call(*bus, &call, AGENT_BUS_NAME, AGENT_OBJECT,
					   AGENT_INTERFACE, method);
	if (r >= 0)
		r = sd_bus_message_appendv(call, types, arguments);
	if (r < 0)
		return fail_errno(
			error, r,
			"Cannot encode the request to cgquotad. All its text must be UTF-8");

	r = call_when_ready(*bus, call, timeout_usec, &failure, reply);
	if (r >= 0)
		return 0;
	if (sd_bus_error_has_names(&failure, SD_BUS_ERROR_SERVICE_UNKNOWN,
				   SD_BUS_ERROR_NAME_HAS_NO_OWNER))
		return fail_not_running(error);
	if (r == -ETIMEDOUT && !sd_bus_error_has_name(&failure, SD_BUS_ERROR_NO_REPLY))
		return fail(error, r, "cgquotad did not answer within %s.",
			    duration_format(timeout_usec).text);
	if (r == -ECONNRESET || !failure.message)
		return fail(error, r, "cgquotad did not answer. See: systemctl status cgquotad");
	return fail(error, r, "%s", failure.message);
}

int agent_call_within(uint64_t timeout_usec, sd_bus **bus, const char *method,
		      sd_bus_message **reply, Error *error, const char *types, ...)
{
	va_list arguments;

	va_start(arguments, types);
	int r = call_with(bus, method, timeout_usec, reply, error, types, arguments);
	va_end(arguments);
	return r;
}

int agent_ask_within(uint64_t timeout_usec, const char *method, json_t **view, Error *error,
		     const char *types, ...)
{
	AUTO(sd_bus_close_unref) sd_bus *bus = NULL;
	AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	va_list arguments;
	const char *text;

	va_start(arguments, types);
	int r = call_with(&bus, method, timeout_usec, &reply, error, types, arguments);
	va_end(arguments);
	if (r < 0 || !view)
		return r;

	*view = sd_bus_message_read(reply, "s", &text) > 0 ? json_loads(text, 0, NULL) : NULL;
	return *view ? 0 : fail(error, -EBADMSG, "cgquotad's answer is not JSON");
}

int agent_ping_on_bus(uint64_t timeout_usec, Error *error)
{
	AUTO(sd_bus_close_unref) sd_bus *bus = NULL;

	int r = connect_to_bus(&bus, error);
	if (r < 0)
		return r;
	return agent_call_within(timeout_usec, &bus, "GetSnapshot", NULL, error, "b", false);
}
