/* Shows a progress bar on standard error, if that is a terminal. */
#pragma once

#include <stdbool.h>

typedef struct ProgressBar {
	const char *label;
	bool visible;
	int percent; /* as last drawn */
} ProgressBar;

ProgressBar progress_begin(const char *label);

/* `done` goes from 0 to 1. `context` is the ProgressBar, so that this can be a callback. */
void progress_show(double done, void *context);

/* Erases the bar. */
void progress_end(const ProgressBar *bar);
