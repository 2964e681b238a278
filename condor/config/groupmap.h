/* Reads an accounting-group map as HTCondor's userMap() does. A line is like "* alice a,b". */
#pragma once

#include "common/error.h"

typedef enum GroupMapKind {
	GROUPMAP_NAME,
	GROUPMAP_PATTERN,
	GROUPMAP_IGNORED, /* a line, or the end of one, that has no effect in HTCondor */
} GroupMapKind;

typedef struct GroupMapEntry {
	GroupMapKind kind;
	const char *origin; /* the file and the line */
	const char *key;    /* the name or the pattern; for GROUPMAP_IGNORED, what is ignored */
	const char *group;  /* NULL for GROUPMAP_IGNORED */
	/* The origin of an earlier pattern that may match the name first, or NULL. */
	const char *uncertain_pattern;
} GroupMapEntry;

typedef void (*GroupMapVisitor)(void *context, const GroupMapEntry *entry);

/* Visits each group of each line, also in the files that `text` includes. As in HTCondor, only the
 * first line that matches a name counts. Includes are relative to `path`. */
int groupmap_read(const char *path, char *text, GroupMapVisitor visit, void *context, Error *error);
