/* Prints JSON on standard output, for --json. */
#pragma once

#include <stdio.h>

#include "common/json.h"

#define JSON_OPTION(variable)                                                                      \
	{                                                                                          \
		"json", NULL, "print JSON", .flag = (variable)                                     \
	}

void print_json(json_t *view);

/* Prints on one line, without a line break. */
void print_json_compact(json_t *value);

/* Prints a view whose last member is a long array, without holding that array in memory. The output
 * is the same as that of print_json. */
typedef struct JsonStream {
	json_t *head; /* the other members; there must be at least one */
	const char *key;
	size_t count;
} JsonStream;

void json_stream_add(JsonStream *stream, json_t *row);
void json_stream_end(JsonStream *stream);
