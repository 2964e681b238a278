#include "agent/caller.h"

#include <errno.h>

#include "common/bus.h"

int caller_identify(sd_bus_message *call, Caller *caller, Error *error)
{
	AUTO(sd_bus_creds_unref) sd_bus_creds *credentials = NULL;

	int r = sd_bus_query_sender_creds(call, SD_BUS_CREDS_EUID | SD_BUS_CREDS_PID, &credentials);
	if (r >= 0)
		r = sd_bus_creds_get_euid(credentials, &caller->uid);
	if (r >= 0)
		r = sd_bus_creds_get_pid(credentials, &caller->pid);
	return r < 0 ? fail_errno(error, r, "Cannot tell who is calling") : 0;
}

int caller_require_root(sd_bus_message *call, const char *action, Error *error)
{
	Caller caller;

	int r = caller_identify(call, &caller, error);
	if (r >= 0 && caller.uid != 0)
		return fail(error, -EPERM, "Only root may %s.", action);
	return r;
}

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
