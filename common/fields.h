/* Structs to JSON objects and back, described by a table. */
#pragma once

#include <stddef.h>

#include "common/error.h"
#include "common/json.h"

typedef enum FieldType {
	FIELD_TEXT,   /* char[], printable */
	FIELD_NAME,   /* the same, and not empty */
	FIELD_COUNT,  /* uint64_t, below 2^53 so that every JSON reader keeps it exact */
	FIELD_LIMIT,  /* the same, or USEC_INFINITY as null */
	FIELD_REAL,   /* double, not negative */
	FIELD_FLAG,   /* bool */
	FIELD_CHOICE, /* an enum, by name; a NULL name is null */
} FieldType;

typedef struct Field {
	const char *key;
	FieldType type;
	size_t offset;
	size_t size;
	const char *const *choices;
	size_t choice_count;
} Field;

#define FIELD_AT(Struct, member)                                                                   \
	.offset = offsetof(Struct, member), .size = sizeof(((Struct *)0)->member)
#define FIELD(Struct, member, field_type)                                                          \
	{                                                                                          \
		.key = #member, .type = (field_type), FIELD_AT(Struct, member)                     \
	}
#define CHOICE_FIELD(Struct, member, names)                                                        \
	{                                                                                          \
		.key = #member, .type = FIELD_CHOICE, FIELD_AT(Struct, member),                    \
		.choices = (names), .choice_count = COUNT_OF(names)                                \
	}

/* A table ends with a zeroed Field. */
json_t *fields_to_json(const Field *table, const void *source);

/* Every field must be there. Other keys are ignored, so that a newer sender can add some. */
int fields_from_json(const Field *table, const json_t *object, void *target, Error *error);
