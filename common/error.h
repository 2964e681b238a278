/* Holds an error message, for causes that an errno cannot name. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

typedef struct Error {
	char text[1024];
} Error;

/* Sets the text, as printable UTF-8. The old text may be one of the arguments. */
void error_format(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
void error_vformat(Error *error, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));

/* Appends a sentence. A space goes before it, unless one of the two texts is empty. */
void error_append_sentence(Error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Appends the description of a negative errno. */
void error_append_cause(Error *error, int code);

/* Both macros have the value of the negative errno `code`, for `return fail(...)`. */
#define fail(error, code, ...) (error_format((error), __VA_ARGS__), (code))
#define fail_errno(error, code, ...)                                                               \
	({                                                                                         \
		int failure_code = (code);                                                         \
		error_format((error), __VA_ARGS__);                                                \
		error_append_cause((error), failure_code);                                         \
		failure_code < 0 ? failure_code : -1;                                              \
	})

/* For an Error that is kept while a problem lasts, and is empty otherwise. */
static inline const char *error_or_null(const Error *error)
{
	return error->text[0] ? error->text : NULL;
}
