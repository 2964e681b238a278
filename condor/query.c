#include "condor/query.h"

#include <math.h>

#include "common/memory.h"
#include "common/text.h"
#include "condor/tool.h"

/* Each row starts with this, which tells it from the banners that some tools print. */
#define ROW_PREFIX "row"

static void parse_line(char *line, size_t width, QueryRowHandler on_row, void *context)
{
	char *cells[QUERY_COLUMNS_MAX];
	size_t count = 0;

	if (!text_equal(strsep(&line, "\t"), ROW_PREFIX))
		return;
	while (line && count < width)
		cells[count++] = strsep(&line, "\t");
	if (count == width)
		on_row(context, cells);
}

int query_table(const char *const *command, const char *const *columns, QueryRowHandler on_row,
		void *context, Error *error)
{
	AUTO_FREE const char **argv = NULL;
	AUTO_FREE char *output = NULL;
	size_t count = 0, width = 0;

	while (*command)
		APPEND(argv, count, *command++);
	APPEND(argv, count, "-af:t");
	APPEND(argv, count, "\"" ROW_PREFIX "\"");
	while (columns[width])
		APPEND(argv, count, columns[width++]);
	APPEND(argv, count, NULL);

	int r = tool_run(argv, &output, error);
	for (char *rest = output; rest;)
		parse_line(strsep(&rest, "\n"), width, on_row, context);
	return r;
}

double query_number(const char *cell)
{
	double number = strtod(cell, NULL);

	return isfinite(number) && number > 0 ? number : 0;
}
