#include "policy/job/saved_state.h"

#include <errno.h>

/* A running job outlives an upgrade, so every later release must read this format. */
#define FORMAT_VERSION 1

static const Field saved_fields[] = {
	FIELD(SavedState, limits.max_runtime_usec, FIELD_LIMIT),
	FIELD(SavedState, limits.max_cpu_usec, FIELD_LIMIT),
	FIELD(SavedState, limits.warn_before_usec, FIELD_COUNT),
	FIELD(SavedState, limits.warn_signal, FIELD_COUNT),
	FIELD(SavedState, limits.transfer_grace_usec, FIELD_LIMIT),
	FIELD(SavedState, limits.observe, FIELD_FLAG),
	{ "wish_usec", FIELD_LIMIT, FIELD_AT(SavedState, requested_runtime_usec) },
	FIELD(SavedState, clock.admitted_usec, FIELD_COUNT),
	FIELD(SavedState, clock.suspended_usec, FIELD_COUNT),
	FIELD(SavedState, clock.suspended_since_usec, FIELD_COUNT),
	FIELD(SavedState, leader_pid, FIELD_COUNT),
	FIELD(SavedState, activation, FIELD_COUNT),
	FIELD(SavedState, warned, FIELD_FLAG),
	FIELD(SavedState, stopping_since_usec, FIELD_COUNT),
	{ 0 },
};

char *saved_state_encode(const Record *record, const SavedState *saved)
{
	AUTO_JSON json_t *json = allocated(json_pack("{si so so}", "version", FORMAT_VERSION,
						     "record", record_to_json(record), "memo",
						     fields_to_json(saved_fields, saved)));

	return json_to_text(json);
}

int saved_state_decode(const char *text, Record *record, SavedState *saved, Error *error)
{
	AUTO_JSON json_t *json = json_loads(text, 0, NULL);

	if (json_integer_value(json_object_get(json, "version")) != FORMAT_VERSION)
		return fail(error, -EPROTONOSUPPORT, "it is not JSON of version %d",
			    FORMAT_VERSION);

	int r = record_from_json(json_object_get(json, "record"), record, error);
	return r < 0 ? r
		     : fields_from_json(saved_fields, json_object_get(json, "memo"), saved, error);
}
