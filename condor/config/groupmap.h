/* An accounting-group map, whose lines read "* alice group_a,group_b", as userMap() reads it. */
#pragma once

#include "common/json.h"

typedef enum MapKind {
	MAP_NAME,
	MAP_PATTERN,
	MAP_IGNORED, /* a line, or the end of one, that has no effect in HTCondor */
} MapKind;

typedef struct MapEntry {
	MapKind kind;
	const char *place; /* the file and the line */
	const char *key;   /* the name or the pattern; for MAP_IGNORED, what is ignored */
	const char *group; /* NULL for MAP_IGNORED */
	/* An earlier pattern that takes the name if it matches, which is not known; or NULL. */
	const char *doubtful_place;
} MapEntry;

typedef void (*MapVisitor)(void *context, const MapEntry *entry);

/* Visits each group of each line, also in the files that `text` includes. As in HTCondor, only the
 * first line that matches a name counts. Includes are relative to `path`. */
int groupmap_read(const char *path, char *text, MapVisitor visit, void *context, Error *error);
