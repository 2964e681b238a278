#include "central/handler/call.h"

#include <errno.h>
#include <inttypes.h>

#include "common/text.h"

/* A NUL or a huge integer must cost only the record that has it, and not the whole report. */
int call_parse_body(const char *text, size_t length, json_t **body, Error *error)
{
	const size_t flags = JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL;
	json_error_t syntax;
	AUTO_JSON json_t *parsed = json_loadb(text, length, flags, &syntax);

	if (!parsed && json_error_code(&syntax) == json_error_numeric_overflow)
		parsed = json_loadb(text, length, flags | JSON_DECODE_INT_AS_REAL, &syntax);
	if (!parsed)
		return fail(error, -EBADMSG, "The body is not JSON: %s at byte %d", syntax.text,
			    syntax.position);
	if (!json_is_object(parsed))
		return fail(error, -EBADMSG, "The body is not a JSON object");

	*body = TAKE(parsed);
	return 0;
}

int call_read_time(const Call *call, const char *key, uint64_t *usec, Error *error)
{
	if (json_object_get(call->arguments, key) &&
	    !text_to_count(json_text_at(call->arguments, key), 0, END_OF_TIME_USEC, usec))
		return fail(error, -EINVAL, "%s is a whole number of microseconds since 1970", key);
	return 0;
}

int call_read_period(const Call *call, Period *period, Error *error)
{
	*period = (Period){ 0, END_OF_TIME_USEC };

	int r = call_read_time(call, "since_usec", &period->since_usec, error);
	if (r >= 0)
		r = call_read_time(call, "until_usec", &period->until_usec, error);
	if (r >= 0 && period->until_usec <= period->since_usec)
		return fail(error, -EINVAL, "The period ends before it begins");
	return r;
}

int call_read_name(const Call *call, const char *key, const char **name, Error *error)
{
	const json_t *value = json_object_get(call->arguments, key);
	char printable[NAME_SIZE];

	*name = json_string_value(value);
	if (!value || json_is_null(value))
		return 0;

	TEXT_COPY(printable, json_text_at(call->arguments, key));
	if (!printable[0] || strlen(printable) != json_string_length(value) ||
	    !text_equal(printable, json_text_at(call->arguments, key)))
		return fail(error, -EINVAL, "\"%s\" must be a name of 1 to %d printable bytes", key,
			    NAME_SIZE - 1);
	return 0;
}

int call_read_group(const Call *call, const char *key, const Group **group, Error *error)
{
	const char *name;

	*group = NULL;
	if (call_read_name(call, key, &name, error) < 0 ||
	    (name && policy_require(call->policy, name, group, error) < 0))
		return -EINVAL;
	return 0;
}

int call_read_count(const Call *call, const char *key, uint64_t least, uint64_t most,
		    uint64_t *count, Error *error)
{
	if (json_object_get(call->arguments, key) &&
	    !text_to_count(json_text_at(call->arguments, key), least, most, count))
		return fail(error, -EINVAL, "%s is a whole number from %" PRIu64 " to %" PRIu64,
			    key, least, most);
	return 0;
}

json_t *reply_add_array(json_t *reply, const char *key)
{
	json_t *array = allocated(json_array());

	json_object_set_new(reply, key, array);
	return array;
}
