/* Allocation that cannot fail. All state that matters is in the kernel or on disk, so a program out
 * of memory aborts and its successor picks up. */
#pragma once

#include <stddef.h>

#include "common/cleanup.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Passes on what an allocating call returned, and aborts on NULL. */
void *allocated(void *memory) __attribute__((returns_nonnull));

/* A zeroed array. */
#define NEW(Type, count) ((Type *)allocated(calloc((count) > 0 ? (count) : 1, sizeof(Type))))

/* Makes room for one more item. The capacity is implied: the next power of two. */
void *array_grow(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

#define APPEND(items, count, item)                                                                 \
	do {                                                                                       \
		(items) = array_grow((items), (count), sizeof(__typeof__(*(items))));              \
		(items)[(count)++] = (item);                                                       \
	} while (0)

char *string_copy(const char *text) __attribute__((returns_nonnull));
char *string_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
