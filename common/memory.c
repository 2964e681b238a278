#include "common/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *allocated(void *memory)
{
	if (!memory) {
		fputs("Out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *array_grow(void *items, size_t count, size_t item_size)
{
	if (items && (count & (count - 1)) != 0)
		return items;
	return allocated(reallocarray(items, count > 0 ? 2 * count : 1, item_size));
}

char *string_copy(const char *text)
{
	return allocated(strdup(text));
}

char *string_format(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return allocated(length < 0 ? NULL : text);
}
