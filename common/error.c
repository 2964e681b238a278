#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

void error_format(Error *error, const char *format, ...)
{
	va_list arguments;
	Error formatted;

	va_start(arguments, format);
	vsnprintf(formatted.text, sizeof(formatted.text), format, arguments);
	va_end(arguments);
	text_make_printable(formatted.text);
	*error = formatted;
}

void error_append_cause(Error *error, int code)
{
	error_format(error, "%s: %s", error->text, strerror(-code));
}
