#include "central/ingest/arena.h"

#define CHUNK_SIZE (1 << 20)

/* jansson has one allocator for the whole process. */
static __thread Arena *filling;

static void *allocate(size_t size)
{
	return filling ? obstack_alloc(&filling->stack, (int)size) : malloc(size);
}

static void release(void *memory)
{
	if (!filling)
		free(memory);
}

__attribute__((constructor)) static void take_over_allocation(void)
{
	json_set_alloc_funcs(allocate, release);
}

const json_t *arena_parse(Arena *arena, const char *text, size_t length)
{
	obstack_specify_allocation(&arena->stack, CHUNK_SIZE, 0, malloc, free);
	filling = arena;
	const json_t *value = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL);
	filling = NULL;
	return value;
}

void arena_clear(Arena *arena)
{
	obstack_free(&arena->stack, NULL);
}
