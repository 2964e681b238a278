#include "agent/caller.h"

#include <errno.h>

#include "bpf/shared.h"
#include "common/bus.h"
#include "common/hash.h"
#include "common/text.h"

/* For each user, other than root and the system's accounts. */
#define CALL_INTERVAL_USEC (20 * USEC_PER_MSEC)
#define CALLS_AT_ONCE 500

/* Both tables go by a hash and let a newcomer push an entry out, which costs a question or a fresh
 * ration. */
#define TABLE_SIZE 1024

static int ask_bus(sd_bus_message *call, Caller *caller, Error *error)
{
	AUTO(sd_bus_creds_unref) sd_bus_creds *credentials = NULL;

	int r = sd_bus_query_sender_creds(call, SD_BUS_CREDS_EUID | SD_BUS_CREDS_PID, &credentials);
	if (r >= 0)
		r = sd_bus_creds_get_euid(credentials, &caller->uid);
	if (r >= 0)
		r = sd_bus_creds_get_pid(credentials, &caller->pid);
	return r < 0 ? fail_errno(error, r, "Cannot tell who is calling") : 0;
}

/* The bus never gives two connections the same name, so what it said of one stays true. */
int caller_identify(sd_bus_message *call, Caller *caller, Error *error)
{
	static struct {
		char *sender;
		Caller caller;
		int result;
	} known[TABLE_SIZE];
	const char *sender = sd_bus_message_get_sender(call);

	/* At the door the socket itself tells, and a name would be the caller's own invention. */
	if (!sender || !sd_bus_is_bus_client(sd_bus_message_get_bus(call)))
		return ask_bus(call, caller, error);

	size_t place = hash_text(HASH_START, sender) % TABLE_SIZE;
	/* Of failures, only the one that says that the caller has gone is sure to last. */
	if (!known[place].sender || !text_equal(known[place].sender, sender) ||
	    (known[place].result < 0 && known[place].result != -ENXIO)) {
		free(known[place].sender);
		known[place].sender = string_copy(sender);
		known[place].result = ask_bus(call, &known[place].caller, error);
	} else if (known[place].result < 0) {
		error_format(error, "Cannot tell who is calling");
	}
	*caller = known[place].caller;
	return known[place].result;
}

static bool has_ration_left(uid_t uid)
{
	static struct {
		uid_t uid;
		uint64_t paid_up_usec; /* when its calls so far would be over, at the steady rate */
	} rations[TABLE_SIZE];
	uint64_t now = now_usec(CLOCK_MONOTONIC),
		 *paid_up = &rations[uid % TABLE_SIZE].paid_up_usec;

	if (rations[uid % TABLE_SIZE].uid != uid || *paid_up < now)
		*paid_up = now;
	rations[uid % TABLE_SIZE].uid = uid;
	if (*paid_up - now >= CALLS_AT_ONCE * CALL_INTERVAL_USEC)
		return false;

	*paid_up += CALL_INTERVAL_USEC;
	return true;
}

int caller_ration(sd_bus_message *message, void *context, sd_bus_error *unused)
{
	Caller caller;
	Error error;

	if (!sd_bus_message_is_method_call(message, NULL, NULL))
		return 0;

	/* A caller that has gone waits for no answer, and its call is dropped. */
	int r = caller_identify(message, &caller, &error);
	if (r >= 0 && caller.uid >= UID_PEOPLE_FIRST && !has_ration_left(caller.uid))
		r = fail(&error, -EBUSY, "You call cgquotad too often. Try again.");
	return r < 0 ? reply_failure(message, r, &error) : 0;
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
