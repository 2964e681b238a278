#include "display/json.h"

#include <math.h>
#include <string.h>

/* A double holds every whole number below this exactly. */
#define EXACT_MAX 1e15

/* Turns 90.0 into 90 at any depth, because jq prints a number as it was written. Returns a new
 * reference. */
static json_t *with_plain_numbers(json_t *value)
{
	double number = json_real_value(value);
	const char *key;
	json_t *member;
	size_t index;

	if (json_is_real(value) && number == floor(number) && number < EXACT_MAX)
		return json_integer((json_int_t)number);

	json_array_foreach (value, index, member)
		json_array_set_new(value, index, with_plain_numbers(member));
	json_object_foreach (value, key, member)
		json_object_iter_set_new(value, json_object_key_to_iter(key),
					 with_plain_numbers(member));
	return json_incref(value);
}

void print_json(json_t *view)
{
	AUTO_JSON json_t *plain = with_plain_numbers(view);

	json_dumpf(plain, stdout, JSON_INDENT(2) | JSON_DIGITS);
	putchar('\n');
}

char *format_json(json_t *value, size_t flags)
{
	AUTO_JSON json_t *plain = with_plain_numbers(value);

	return allocated(json_dumps(plain, flags | JSON_DIGITS));
}

static void json_stream_begin(const JsonStream *stream)
{
	AUTO_FREE char *text = format_json(stream->head, JSON_INDENT(2));

	*strrchr(text, '\n') = '\0';
	printf("%s,\n  \"%s\": [", text, stream->key);
}

void json_stream_add(JsonStream *stream, json_t *row)
{
	AUTO_FREE char *text = format_json(row, JSON_INDENT(2));

	if (stream->count++ == 0)
		json_stream_begin(stream);
	else
		putchar_unlocked(',');
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		fputs_unlocked("\n    ", stdout);
		fputs_unlocked(line, stdout);
	}
}

void json_stream_end(JsonStream *stream)
{
	if (stream->count == 0)
		json_stream_begin(stream);
	puts(stream->count == 0 ? "]\n}" : "\n  ]\n}");
}
