#include "display/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/text.h"

/* For a terminal that does not know its size, as on a serial line. */
#define USUAL_WIDTH 80
#define USUAL_HEIGHT 24

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "";
}

bool terminal_is_capable(void)
{
	return isatty(STDOUT_FILENO) && !text_equal(variable("TERM"), "dumb");
}

Terminal terminal_describe(void)
{
	struct winsize size;
	uint64_t columns;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
		return (Terminal){ .width = UNBOUNDED, .height = UNBOUNDED };

	if (!text_to_count(variable("COLUMNS"), 1, UINT16_MAX, &columns))
		columns = size.ws_col > 0 ? size.ws_col : USUAL_WIDTH;
	return (Terminal){
		.width = columns,
		.height = size.ws_row > 0 ? size.ws_row : USUAL_HEIGHT,
		.colour = terminal_is_capable() && !variable("NO_COLOR")[0],
	};
}

void terminal_print(const Terminal *terminal, FILE *stream, Style style, const char *text)
{
	/* The basic colours, which follow the terminal's theme. */
	static const char *const codes[] = {
		[STYLE_STRONG] = "1",   [STYLE_FAINT] = "2", [STYLE_GOOD] = "32",
		[STYLE_WARNING] = "33", [STYLE_BAD] = "31",
	};

	if (terminal->colour && style != STYLE_PLAIN)
		fprintf(stream, "\033[%sm%s\033[m", codes[style], text);
	else
		fputs_unlocked(text, stream);
}
