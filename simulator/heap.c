#include "simulator/heap.h"

#include <stdbool.h>

static bool precedes(HeapEntry a, HeapEntry b)
{
	return a.key != b.key ? a.key < b.key : a.item < b.item;
}

void heap_push(Heap *heap, double key, size_t item)
{
	HeapEntry entry = { key, item };
	size_t hole = heap->count++;

	for (; hole > 0 && precedes(entry, heap->entries[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap->entries[hole] = heap->entries[(hole - 1) / 2];
	heap->entries[hole] = entry;
}

size_t heap_pop(Heap *heap)
{
	HeapEntry *entries = heap->entries, last = entries[--heap->count];
	size_t first = entries[0].item, hole = 0;

	for (size_t child = 1; child < heap->count; hole = child, child = 2 * hole + 1) {
		if (child + 1 < heap->count && precedes(entries[child + 1], entries[child]))
			child++;
		if (!precedes(entries[child], last))
			break;
		entries[hole] = entries[child];
	}
	entries[hole] = last;
	return first;
}
