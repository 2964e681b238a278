#include "agent/reply.h"

#include <errno.h>

#include "agent/caller.h"
#include "agent/ration.h"
#include "agent/system_bus.h"
#include "protocol/bus.h"

/* The bus drops a connection that sends it a message of 32 MiB. */
#define BUS_ANSWER_SIZE_MAX (30 << 20)

static const char *error_name(int code)
{
	switch (-code) {
	case EACCES:
	case EALREADY:
	case EINVAL:
	case ENOENT:
	case EPERM:
		return AGENT_ERROR_REFUSED;
	case EAGAIN:
	case EBUSY:
		return AGENT_ERROR_TRY_AGAIN;
	default:
		return AGENT_ERROR_FAILED;
	}
}

int reply_failure(sd_bus_message *call, int code, const Error *error)
{
	sd_bus_reply_method_errorf(call, error_name(code), "%s", error->text);
	return 1;
}

int reply_outcome(sd_bus_message *call, int result, const Error *error)
{
	return result < 0 ? reply_failure(call, result, error)
			  : sd_bus_reply_method_return(call, "");
}

static int check_bytes(uid_t uid, Error *error)
{
	if (!ration_has_bytes(uid))
		return fail(error, -EBUSY, "You ask cgquotad for too much at once. Try again.");
	return 0;
}

int reply_check_ration(sd_bus_message *call, uid_t *uid, Error *error)
{
	Caller caller = { 0 };

	int r = caller_identify(call, &caller, error);
	if (r < 0)
		return r;
	*uid = caller.uid;
	return check_bytes(caller.uid, error);
}

int reply_count(Agent *agent, sd_bus_message *call, uid_t uid, size_t bytes, Error *error)
{
	if (!sd_bus_is_bus_client(sd_bus_message_get_bus(call)))
		return 0;

	/* Once more, as other answers may have gone out while this one was made. */
	int r = check_bytes(uid, error);
	if (r < 0)
		return r;

	ration_take_bytes(uid, bytes);
	if (bytes > BUS_ANSWER_SIZE_MAX)
		return fail(error, -EMSGSIZE,
			    "The answer is too large for the system bus. Ask as root.");
	system_bus_count(agent->bus, bytes);
	return 0;
}

int reply_text(Agent *agent, sd_bus_message *call, uid_t uid, const char *text)
{
	Error error;

	int r = reply_count(agent, call, uid, strlen(text), &error);
	return r < 0 ? reply_failure(call, r, &error) : sd_bus_reply_method_return(call, "s", text);
}
