/* Converts structs to JSON objects and back, by a table that describes their fields. */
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

typedef enum FieldRule {
	RULE_REQUIRED,
	/* The field may be missing, and is then cleared. A new field must be optional, because
	 * spools, older nodes and the saved state of running jobs outlive an upgrade. */
	RULE_OPTIONAL,
	/* The field is optional, and never causes an error. A value that is too large is cut, and
	 * any other wrong value is cleared. Use this for a field that does not change the bill, so
	 * that it cannot get the whole record refused. */
	RULE_INFORMATIVE,
} FieldRule;

typedef struct Field {
	const char *key;
	FieldType type;
	FieldRule rule;
	size_t offset;
	size_t size;
	const char *const *choices;
	size_t choice_count;
} Field;

#define FIELD_AT(Struct, member)                                                                   \
	.offset = offsetof(Struct, member), .size = sizeof(((Struct *)0)->member)
#define FIELD_WITH(Struct, member, field_type, field_rule)                                         \
	{                                                                                          \
		.key = #member, .type = (field_type), .rule = (field_rule),                        \
		FIELD_AT(Struct, member)                                                           \
	}
#define FIELD(Struct, member, type) FIELD_WITH(Struct, member, type, RULE_REQUIRED)
#define OPTIONAL_FIELD(Struct, member, type) FIELD_WITH(Struct, member, type, RULE_OPTIONAL)
#define INFORMATIVE_FIELD(Struct, member, type) FIELD_WITH(Struct, member, type, RULE_INFORMATIVE)
#define CHOICE_FIELD(Struct, member, names, field_rule)                                            \
	{                                                                                          \
		.key = #member, .type = FIELD_CHOICE, .rule = (field_rule),                        \
		FIELD_AT(Struct, member), .choices = (names), .choice_count = COUNT_OF(names)      \
	}

#define FIELD_COUNT_MAX ((UINT64_C(1) << 53) - 1)

/* Sets the field of `target` to empty, 0, false, its first choice, or no limit. */
void field_clear(const Field *field, void *target);

/* A table ends with a zeroed Field. */
json_t *fields_to_json(const Field *table, const void *source);

/* Keys that the table lacks are ignored, so that a newer sender can add some. */
int fields_from_json(const Field *table, const json_t *object, void *target, Error *error);
