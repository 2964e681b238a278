#include "display/progress.h"

#include <stdio.h>
#include <unistd.h>

#define FULL_BAR "########################################"
#define BAR_WIDTH ((int)sizeof(FULL_BAR) - 1)

ProgressBar progress_begin(const char *label)
{
	return (ProgressBar){ label, isatty(STDERR_FILENO), -1 };
}

void progress_show(double done, void *context)
{
	ProgressBar *bar = context;
	int percent = (int)(100 * done);

	if (!bar->visible || percent == bar->percent)
		return;
	bar->percent = percent;
	fprintf(stderr, "\r%-10s [%-*.*s] %3d%%", bar->label, BAR_WIDTH, BAR_WIDTH * percent / 100,
		FULL_BAR, percent);
}

void progress_end(const ProgressBar *bar)
{
	if (bar->visible)
		fputs("\r\033[K", stderr);
}
