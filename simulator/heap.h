/* A priority queue of indices. The lowest key comes first, and of equal keys the lowest index. */
#pragma once

#include <stddef.h>

typedef struct HeapEntry {
	double key;
	size_t item;
} HeapEntry;

/* The caller allocates `entries`, with room for everything that it will push. */
typedef struct Heap {
	HeapEntry *entries;
	size_t count;
} Heap;

void heap_push(Heap *heap, double key, size_t item);

/* The heap must not be empty. */
size_t heap_pop(Heap *heap);
