/* A priority queue of indices. The least key comes first, and of equal keys the least item. */
#pragma once

#include <stddef.h>

typedef struct HeapEntry {
	double key;
	size_t item;
} HeapEntry;

/* The owner allocates `entries`, with room for all that it will push. */
typedef struct Heap {
	HeapEntry *entries;
	size_t count;
} Heap;

void heap_push(Heap *heap, double key, size_t item);

/* The heap must not be empty. */
size_t heap_pop(Heap *heap);
