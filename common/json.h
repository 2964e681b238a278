/* Adds to jansson the few conventions that all our JSON messages share. */
#pragma once

#include <jansson.h>

#include "common/duration.h"
#include "common/memory.h"

#define AUTO_JSON AUTO(json_decref)

/* Fifteen digits hold every microsecond of 30 years and never show 0.1 as 0.10000000000000001. */
#define JSON_DIGITS JSON_REAL_PRECISION(15)

/* One line of JSON. The caller frees it. */
static inline char *json_to_text(const json_t *value)
{
	return allocated(json_dumps(value, JSON_COMPACT | JSON_DIGITS));
}

/* Seconds, or null for infinity. */
static inline json_t *json_seconds(uint64_t usec)
{
	if (usec == USEC_INFINITY)
		return json_null();
	return usec % USEC_PER_SEC == 0 ? json_integer((json_int_t)(usec / USEC_PER_SEC))
					: json_real(usec_to_seconds(usec));
}

/* The string under `key`, or "" if there is none. */
static inline const char *json_text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

/* The number under `key`, or 0 if there is none. */
static inline double json_number_at(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

/* The same for an integer that is not negative, and must stay exact. */
static inline uint64_t json_count_at(const json_t *object, const char *key)
{
	return (uint64_t)json_integer_value(json_object_get(object, key));
}

typedef struct JsonEntry {
	const char *key;
	json_t *value;
} JsonEntry;

/* Moves the values into `object`, and returns it. */
static inline json_t *json_add_entries(json_t *object, const JsonEntry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++)
		json_object_set_new_nocheck(object, entries[i].key, allocated(entries[i].value));
	return object;
}
