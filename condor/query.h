/* Asks condor_status, condor_q or condor_userprio for a table. */
#pragma once

#include <stddef.h>

#include "common/error.h"

/* Expressions for a column. A job's owner can put anything in its attributes, and these keep each
 * value inside its cell. A text with white space becomes empty, and what is not a number reads as
 * 0. A text need not be UTF-8. */
#define QUERY_TEXT(attribute)                                                                      \
	"(isString(" attribute ") && !regexp(\"[[:space:]]\", " attribute                          \
	")) =?= true ? " attribute " : \"\""
#define QUERY_NUMBER(attribute) "real(" attribute ")"

#define QUERY_COLUMNS_MAX 12

typedef void (*QueryRowHandler)(void *context, char *const *cells);

/* `command` and `columns` each end with NULL. `on_row` also gets the rows of a tool that fails. */
int query_table(const char *const *command, const char *const *columns, QueryRowHandler on_row,
		void *context, Error *error);

/* A cell's number, or 0 unless it is finite and positive. */
double query_number(const char *cell);
