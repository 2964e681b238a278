/* Matches the /patterns/ of an accounting-group map. HTCondor reads them with PCRE. Most patterns
 * mean the same as POSIX expressions, and the others give MATCH_UNKNOWN. */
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

/* Returns "ann|ben" for a pattern that only lists names, such as ^(ann|ben)$, and else NULL. The
 * caller frees it. */
char *map_pattern_names(const char *text);
