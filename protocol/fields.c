#include "protocol/fields.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "common/text.h"

static json_t *field_to_json(const Field *field, const void *member)
{
	switch (field->type) {
	case FIELD_TEXT:
	case FIELD_NAME:
		return json_string(member);
	case FIELD_COUNT:
	case FIELD_LIMIT: {
		uint64_t count = *(const uint64_t *)member;
		if (field->type == FIELD_LIMIT && count == USEC_INFINITY)
			return json_null();
		return json_integer((json_int_t)MIN(count, FIELD_COUNT_MAX));
	}
	case FIELD_REAL:
		return json_real(*(const double *)member);
	case FIELD_FLAG:
		return json_boolean(*(const bool *)member);
	case FIELD_CHOICE:
		return json_pack("s?", field->choices[*(const unsigned *)member]);
	}
	abort();
}

json_t *fields_to_json(const Field *table, const void *source)
{
	json_t *object = allocated(json_object());

	for (const Field *field = table; field->key; field++)
		json_object_set_new_nocheck(
			object, field->key,
			allocated(field_to_json(field, (const char *)source + field->offset)));
	return object;
}

/* Each reader returns NULL, or what the value should have been. */

static const char *read_text(const Field *field, const json_t *value, char *member)
{
	if (!json_is_string(value) || strlen(json_string_value(value)) != json_string_length(value))
		return "a string without NUL";
	if (json_string_length(value) >= field->size)
		return "shorter";
	if (field->type == FIELD_NAME && json_string_length(value) == 0)
		return "a name, not empty";
	text_copy(member, field->size, json_string_value(value));
	return NULL;
}

static const char *read_count(const Field *field, const json_t *value, uint64_t *member)
{
	double count = json_number_value(value);

	if (field->type == FIELD_LIMIT && json_is_null(value))
		*member = USEC_INFINITY;
	else if (json_is_number(value) && count >= 0 && count <= (double)FIELD_COUNT_MAX &&
		 count == floor(count))
		*member = (uint64_t)count;
	else
		return "a whole number below 2^53";
	return NULL;
}

static const char *read_choice(const Field *field, const json_t *value, unsigned *member)
{
	const char *text = json_string_value(value);

	for (unsigned i = 0; i < field->choice_count; i++) {
		const char *name = field->choices[i];
		if (name ? text && text_equal(name, text) : json_is_null(value)) {
			*member = i;
			return NULL;
		}
	}
	return "one of its documented values";
}

static const char *read_field(const Field *field, const json_t *value, void *member)
{
	switch (field->type) {
	case FIELD_TEXT:
	case FIELD_NAME:
		return read_text(field, value, member);
	case FIELD_COUNT:
	case FIELD_LIMIT:
		return read_count(field, value, member);
	case FIELD_REAL:
		*(double *)member = json_number_value(value);
		return json_is_number(value) && *(double *)member >= 0 ? NULL
								       : "a number from 0 up";
	case FIELD_FLAG:
		*(bool *)member = json_is_true(value);
		return json_is_boolean(value) ? NULL : "true or false";
	case FIELD_CHOICE:
		return read_choice(field, value, member);
	}
	abort();
}

void field_clear(const Field *field, void *target)
{
	void *member = (char *)target + field->offset;

	if (field->type == FIELD_LIMIT)
		*(uint64_t *)member = USEC_INFINITY;
	else
		memset(member, 0, field->size);
}

static void cut_or_clear(const Field *field, const json_t *value, void *target)
{
	void *member = (char *)target + field->offset;

	if (field->type == FIELD_COUNT && json_number_value(value) > (double)FIELD_COUNT_MAX)
		*(uint64_t *)member = FIELD_COUNT_MAX;
	else if (field->type == FIELD_TEXT && json_is_string(value))
		text_copy(member, field->size, json_string_value(value));
	else
		field_clear(field, target);
}

int fields_from_json(const Field *table, const json_t *object, void *target, Error *error)
{
	if (!json_is_object(object))
		return fail(error, -EBADMSG, "not a JSON object");

	for (const Field *field = table; field->key; field++) {
		const json_t *value = json_object_get(object, field->key);

		if (!value && field->rule == RULE_REQUIRED)
			return fail(error, -EBADMSG, "\"%s\" is missing", field->key);
		if (!value) {
			field_clear(field, target);
			continue;
		}

		const char *expected = read_field(field, value, (char *)target + field->offset);
		if (expected && field->rule != RULE_INFORMATIVE)
			return fail(error, -EBADMSG, "\"%s\" must be %s", field->key, expected);
		if (expected)
			cut_or_clear(field, value, target);
	}
	return 0;
}
