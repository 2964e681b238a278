/* An accounting-group map, whose lines read "* alice group_a,group_b". */
#pragma once

#include "common/json.h"

typedef struct MapEntry {
	unsigned line;
	const char *user;  /* NULL for a line that names no single user, such as a pattern */
	const char *group; /* NULL for a line that was not understood */
} MapEntry;

typedef void (*MapVisitor)(void *context, const MapEntry *entry);

/* Visits each group of each line. Only the first line for a user counts, as in HTCondor. */
void groupmap_read(char *text, MapVisitor visit, void *context);
