#include "central/store/packing.h"

#include "common/text.h"

#define DIGIT_BITS 6
#define DIGIT_MASK 63U
#define NUMBER_DIGITS_MAX 11

/* No field packs into more than three times its own size. */
#define LINE_SIZE_MAX (3 * sizeof(Attempt))

static const Field charge_field = FIELD(Attempt, unsettled_core_seconds, FIELD_REAL);

static bool is_text(const Field *field)
{
	return field->type == FIELD_TEXT || field->type == FIELD_NAME;
}

/* A real is stored as its bits, so that it is read back exactly. */
static uint64_t number_in(const Field *field, const void *member)
{
	uint64_t number;

	if (field->type == FIELD_FLAG)
		return *(const bool *)member;
	if (field->type == FIELD_CHOICE)
		return *(const unsigned *)member;
	memcpy(&number, member, sizeof(number));
	return number;
}

static char *pack_field(char *out, const Field *field, const void *source, const void *before)
{
	const char *member = (const char *)source + field->offset;
	const char *earlier = before ? (const char *)before + field->offset : NULL;

	if (is_text(field) && !(earlier && text_equal(member, earlier))) {
		*out++ = '"';
		out = stpcpy(out, member);
	} else if (!is_text(field) &&
		   !(earlier && number_in(field, member) == number_in(field, earlier))) {
		uint64_t number = number_in(field, member);
		do
			*out++ = (char)('0' + (number & DIGIT_MASK));
		while (number >>= DIGIT_BITS);
	}
	*out++ = '\t';
	return out;
}

char *attempts_pack(Attempt *const *attempts, size_t count)
{
	size_t size = LINE_SIZE_MAX, length = 0;
	char *text = allocated(malloc(size));

	for (size_t i = 0; i < count; i++) {
		const Attempt *before = i > 0 ? attempts[i - 1] : NULL;

		if (size - length < LINE_SIZE_MAX)
			text = allocated(realloc(text, size *= 2));

		char *out = pack_field(text + length, &charge_field, attempts[i], before);
		for (const Field *field = record_fields; field->key; field++)
			out = pack_field(out, field, &attempts[i]->record,
					 before ? &before->record : NULL);
		*out++ = '\n';
		length = (size_t)(out - text);
	}
	text[length] = '\0';
	return text;
}

static const char *unpack_text(const char *text, const Field *field, char *member)
{
	const char *end = strchrnul(text, '\t');
	size_t length = (size_t)(end - text) - 1;

	if (*text != '"' || length >= field->size)
		return text;
	*(char *)mempcpy(member, text + 1, length) = '\0';
	return end;
}

static const char *unpack_number(const char *text, const Field *field, void *member)
{
	uint64_t number = 0;
	unsigned length = 0;

	for (; length < NUMBER_DIGITS_MAX && (unsigned)(text[length] - '0') <= DIGIT_MASK; length++)
		number |= (uint64_t)(text[length] - '0') << length * DIGIT_BITS;

	if (field->type == FIELD_FLAG)
		*(bool *)member = number;
	else if (field->type != FIELD_CHOICE)
		memcpy(member, &number, sizeof(number));
	else if (number < field->choice_count)
		*(unsigned *)member = (unsigned)number;
	else
		return text;
	return text + length;
}

/* unpack_text and unpack_number stop before the tab if the value is not valid. */
static const char *unpack_field(const char *text, const Field *field, void *target)
{
	char *member = (char *)target + field->offset;

	if (*text != '\t')
		text = is_text(field) ? unpack_text(text, field, member)
				      : unpack_number(text, field, member);
	return *text == '\t' ? text + 1 : NULL;
}

const char *attempt_unpack(const char *text, Attempt *attempt)
{
	text = unpack_field(text, &charge_field, attempt);
	for (const Field *field = record_fields; text && field->key; field++)
		if (*text == '\n' && field->rule != RULE_REQUIRED)
			field_clear(field, &attempt->record);
		else
			text = unpack_field(text, field, &attempt->record);
	return text && *text == '\n' ? text + 1 : NULL;
}
