/* What standard output can show. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define UNBOUNDED SIZE_MAX

typedef struct Terminal {
	size_t width; /* both are UNBOUNDED for a file or a pipe */
	size_t height;
	bool colour;
} Terminal;

/* As it is now. COLUMNS overrides a terminal's width. NO_COLOR and TERM=dumb turn colour off. */
Terminal terminal_describe(void);

/* True if standard output is a terminal that understands escape sequences. */
bool terminal_is_capable(void);

typedef enum Style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
} Style;

/* The text must be printable. */
void terminal_print(const Terminal *terminal, FILE *stream, Style style, const char *text);
