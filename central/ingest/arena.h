/* Parses JSON into memory that is freed all at once.
 *
 * A report of 100 jobs is some 10,000 small allocations. With malloc and free in place of the
 * arena, central took about a fifth more CPU time for each report (500 nodes of 100 jobs). */
#pragma once

#include <obstack.h>

#include "common/error.h"
#include "common/json.h"

typedef struct Arena {
	struct obstack stack;
} Arena;

/* Call this before any thread starts. jansson has only one allocator for the whole process, so this
 * installs one that calls malloc and free everywhere but inside arena_parse. */
void arena_install_allocator(void);

/* Parses as call_parse_body does. The value lasts until the arena is cleared. Do not change it, and
 * do not take or drop a reference to any part of it. Clear the arena even if this fails. */
int arena_parse(Arena *arena, const char *text, size_t length, const json_t **body, Error *error);

void arena_clear(Arena *arena);
#define AUTO_ARENA __attribute__((cleanup(arena_clear)))
