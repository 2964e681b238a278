#include "common/error.h"

#include <stdio.h>
#include <string.h>

#include "common/text.h"

void error_vformat(Error *error, const char *format, va_list arguments)
{
	Error formatted;

	vsnprintf(formatted.text, sizeof(formatted.text), format, arguments);
	text_make_printable(formatted.text);
	*error = formatted;
}

void error_format(Error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	error_vformat(error, format, arguments);
	va_end(arguments);
}

void error_append_cause(Error *error, int code)
{
	error_format(error, "%s: %s", error->text, strerror(-code));
}

void error_append_sentence(Error *error, const char *format, ...)
{
	va_list arguments;
	Error sentence;

	va_start(arguments, format);
	error_vformat(&sentence, format, arguments);
	va_end(arguments);
	error_format(error, "%s%s%s", error->text, error->text[0] && sentence.text[0] ? " " : "",
		     sentence.text);
}
