/* Prints JSON on standard output, for --json. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "common/json.h"

#define JSON_OPTION(variable)                                                                      \
	{                                                                                          \
		"json", NULL, "print JSON", .flag = (variable)                                     \
	}

static inline json_t *json_real_if(bool is_known, double value)
{
	return is_known ? json_real(value) : json_null();
}

void print_json(json_t *view);

/* Returns the value as text, with the same numbers as in print_json. `flags` are jansson's. */
char *format_json(json_t *value, size_t flags);

/* Prints a view whose last member is a long array, without holding that array in memory. The output
 * is the same as that of print_json. */
typedef struct JsonStream {
	json_t *head; /* the other members; there must be at least one */
	const char *key;
	size_t count;
} JsonStream;

void json_stream_add(JsonStream *stream, json_t *row);
void json_stream_end(JsonStream *stream);
