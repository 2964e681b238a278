/* Many records as one short text, which is far quicker to store than a row for each.
 *
 * A record is a line: its charge, and then its fields in the order of their table, each ended by a
 * tab. A field is empty if it is as in the line before. A text follows a quote, and a number is in
 * base 64, lowest digit first. A line from an older release ends before the optional fields that
 * were added since. This is part of the database's format. */
#pragma once

#include "protocol/record.h"

/* The latest that is known of an attempt. */
typedef struct Attempt {
	Record record;
	/* While it runs, its charge stays here, decayed up to its last report. */
	double unsettled_core_seconds;
} Attempt;

/* The caller frees the text. */
char *attempts_pack(Attempt *const *attempts, size_t count);

/* Reads a line over what `attempt` has of the line before, and returns the rest of the text. That
 * is NULL if the line is damaged. */
const char *attempt_unpack(const char *text, Attempt *attempt);
