/* JSON that is read once and dropped whole. A report is some ten thousand small pieces, and to take
 * each from malloc and give it back would be a sixth of all that central does. */
#pragma once

#include <obstack.h>

#include "common/json.h"

typedef struct Arena {
	struct obstack stack;
} Arena;

/* The value lasts until the arena is cleared. Nothing may change it, or keep or drop a reference
 * to any part. It is NULL for a text that is not strictly JSON or has a key twice, and the arena
 * must be cleared then too. */
const json_t *arena_parse(Arena *arena, const char *text, size_t length);

void arena_clear(Arena *arena);
#define AUTO_ARENA __attribute__((cleanup(arena_clear)))
