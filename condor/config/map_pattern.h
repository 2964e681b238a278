/* The /patterns/ of a map. HTCondor reads them with PCRE. Those that sites write mostly mean the
 * same as POSIX expressions, and of the others nothing is claimed. */
#pragma once

#include <stdbool.h>

typedef enum Match {
	MATCH_NO,
	MATCH_YES,
	MATCH_UNKNOWN,
} Match;

typedef struct MapPattern MapPattern;

MapPattern *map_pattern_new(const char *text, bool any_case);
void map_pattern_free(MapPattern *pattern);

Match map_pattern_match(const MapPattern *pattern, const char *name);

/* "ann|ben" for a pattern that only lists names, as ^(ann|ben)$ does, and otherwise NULL. The
 * caller frees it. */
char *map_pattern_names(const char *text);
