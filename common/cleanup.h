/* Releases resources at the end of a scope, so that an error path is a plain return. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

/* AUTO(release) Type *variable calls release(variable) at the end of the scope, unless it is NULL.
 * DEFINE_AUTO makes a release function usable that way. */
#define AUTO(release) __attribute__((cleanup(release##p)))
#define DEFINE_AUTO(Type, release)                                                                 \
	static inline void release##p(__typeof__(Type) **variable)                                 \
	{                                                                                          \
		if (*variable)                                                                     \
			release(*variable);                                                        \
	}                                                                                          \
	struct needs_a_semicolon

static inline void freep(void *variable)
{
	free(*(void **)variable);
}

static inline void closep(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

#define AUTO_FREE AUTO(free)
#define AUTO_CLOSE AUTO(close)

/* Moves ownership out of an AUTO variable. */
#define TAKE(pointer)                                                                              \
	({                                                                                         \
		__typeof__(pointer) moved_out = (pointer);                                         \
		(pointer) = NULL;                                                                  \
		moved_out;                                                                         \
	})

static inline int take_fd(int *fd)
{
	int moved_out = *fd;

	*fd = -1;
	return moved_out;
}
