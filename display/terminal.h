/* Finds the size of the terminal on standard output, and prints coloured text on it. */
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

/* Reads the present size. COLUMNS overrides the width. NO_COLOR and TERM=dumb turn colour off. */
Terminal terminal_describe(void);

/* True if standard output is a terminal that understands escape sequences. */
bool terminal_has_escapes(void);

typedef enum Style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_FAINT,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
} Style;

/* The caller must have made the text printable. */
void terminal_print(const Terminal *terminal, FILE *stream, Style style, const char *text);
