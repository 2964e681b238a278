#include "agent/bus/reply.h"

#include <errno.h>

#include "protocol/bus.h"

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
