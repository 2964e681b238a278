#include "central/ingest/arena.h"

#include "central/handler/call.h"

#define CHUNK_SIZE (1 << 20)

/* The arena that this thread is parsing into, or NULL. */
static __thread Arena *current;

/* obstack_alloc aligns by adding to a null pointer, which UBSan in clang would report. */
__attribute__((no_sanitize("pointer-overflow"))) static void *allocate(size_t size)
{
	return current ? obstack_alloc(&current->stack, (int)size) : malloc(size);
}

static void release(void *memory)
{
	if (!current)
		free(memory);
}

void arena_install_allocator(void)
{
	json_set_alloc_funcs(allocate, release);
}

int arena_parse(Arena *arena, const char *text, size_t length, const json_t **body, Error *error)
{
	json_t *parsed = NULL;

	obstack_specify_allocation(&arena->stack, CHUNK_SIZE, 0, malloc, free);
	current = arena;
	int r = call_parse_body(text, length, &parsed, error);
	current = NULL;
	*body = parsed;
	return r;
}

void arena_clear(Arena *arena)
{
	obstack_free(&arena->stack, NULL);
}
