/* Allocates memory, and aborts if there is none. That loses nothing: all important state is in the
 * kernel or on disk, where the restarted program finds it. */
#pragma once

#include <stddef.h>

#include "common/cleanup.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns the result of an allocating call, and aborts if it is NULL. */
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
