#include "common/bus.h"

#include <errno.h>
#include <stdarg.h>

#include "common/duration.h"

/* Longer than central's or a directory server's timeout, so that the agent can name the cause. */
#define CALL_TIMEOUT_USEC (3 * USEC_PER_MINUTE)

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

int agent_connect(sd_bus **bus, Error *error)
{
	if (geteuid() != 0)
		return connect_to_bus(bus, error);

	int r = sd_bus_new(bus);
	if (r >= 0)
		r = sd_bus_set_address(*bus, "unix:path=" AGENT_DOOR);
	if (r >= 0)
		r = sd_bus_start(*bus);
	if (r == -ENOENT || r == -ECONNREFUSED)
		return fail_not_running(error);
	return r < 0 ? fail_errno(error, r, "Cannot reach cgquotad at " AGENT_DOOR) : 0;
}

static int call_with(sd_bus **bus, const char *method, uint64_t timeout_usec,
		     sd_bus_message **reply, Error *error, const char *types, va_list arguments)
{
	__attribute__((cleanup(sd_bus_error_free))) sd_bus_error failure = SD_BUS_ERROR_NULL;
	AUTO(sd_bus_message_unref) sd_bus_message *call = NULL;

	int r = *bus ? 0 : connect_to_bus(bus, error);
	if (r < 0)
		return r;

	r = sd_bus_message_new_method_call(*bus, &call, AGENT_BUS_NAME, AGENT_OBJECT,
					   AGENT_INTERFACE, method);
	if (r >= 0)
		r = sd_bus_message_appendv(call, types, arguments);
	if (r < 0)
		return fail_errno(error, r,
				  "Cannot put the request to cgquotad (is it all UTF-8?)");

	r = sd_bus_call(*bus, call, timeout_usec, &failure, reply);
	if (r >= 0)
		return 0;
	if (sd_bus_error_has_names(&failure, SD_BUS_ERROR_SERVICE_UNKNOWN,
				   SD_BUS_ERROR_NAME_HAS_NO_OWNER))
		return fail_not_running(error);
	if (r == -ETIMEDOUT && !sd_bus_error_has_name(&failure, SD_BUS_ERROR_NO_REPLY))
		return fail(error, r, "cgquotad did not answer within %s.",
			    duration_format(timeout_usec).text);
	return fail(error, r, "%s", failure.message ? failure.message : "cgquotad did not answer");
}

int agent_call(sd_bus **bus, const char *method, sd_bus_message **reply, Error *error,
	       const char *types, ...)
{
	va_list arguments;

	va_start(arguments, types);
	int r = call_with(bus, method, CALL_TIMEOUT_USEC, reply, error, types, arguments);
	va_end(arguments);
	return r;
}

static int ask_with(const char *method, uint64_t timeout_usec, json_t **view, Error *error,
		    const char *types, va_list arguments)
{
	AUTO(sd_bus_flush_close_unref) sd_bus *bus = NULL;
	AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	const char *text;

	int r = call_with(&bus, method, timeout_usec, &reply, error, types, arguments);
	if (r < 0 || !view)
		return r;

	*view = sd_bus_message_read(reply, "s", &text) > 0 ? json_loads(text, 0, NULL) : NULL;
	return *view ? 0 : fail(error, -EBADMSG, "cgquotad's answer is not JSON");
}

int agent_ask(const char *method, json_t **view, Error *error, const char *types, ...)
{
	va_list arguments;

	va_start(arguments, types);
	int r = ask_with(method, CALL_TIMEOUT_USEC, view, error, types, arguments);
	va_end(arguments);
	return r;
}

int agent_ask_within(uint64_t timeout_usec, const char *method, json_t **view, Error *error,
		     const char *types, ...)
{
	va_list arguments;

	va_start(arguments, types);
	int r = ask_with(method, timeout_usec, view, error, types, arguments);
	va_end(arguments);
	return r;
}
