#include "display/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/text.h"

/* For a terminal that does not know its size, as on a serial line. */
#define DEFAULT_WIDTH 80
#define DEFAULT_HEIGHT 24

static const char *getenv_or_empty(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "";
}

bool terminal_has_escapes(void)
{
	return isatty(STDOUT_FILENO) && !text_equal(getenv_or_empty("TERM"), "dumb");
}

Terminal terminal_describe(void)
{
	struct winsize size;
	uint64_t columns;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
		return (Terminal){ .width = UNBOUNDED, .height = UNBOUNDED };

	if (!text_to_count(getenv_or_empty("COLUMNS"), 1, UINT16_MAX, &columns))
		columns = size.ws_col > 0 ? size.ws_col : DEFAULT_WIDTH;
	return (Terminal){
		.width = columns,
		.height = size.ws_row > 0 ? size.ws_row : DEFAULT_HEIGHT,
		.colour = terminal_has_escapes() && !getenv_or_empty("NO_COLOR")[0],
	};
}

void terminal_print(const Terminal *terminal, FILE *stream, Style style, const char *text)
{
	/* These are the basic ANSI colours, which follow the terminal's theme. */
	static const char *const codes[] = {
		[STYLE_BOLD] = "1",     [STYLE_FAINT] = "2", [STYLE_GOOD] = "32",
		[STYLE_WARNING] = "33", [STYLE_BAD] = "31",
	};

	if (terminal->colour && style != STYLE_PLAIN)
		fprintf(stream, "\033[%sm%s\033[m", codes[style], text);
	else
		fputs_unlocked(text, stream);
}
