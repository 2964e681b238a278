/* Two replays of one workload side by side, as a self-contained SVG picture. */
#pragma once

#include <stdio.h>

#include "simulator/outcome.h"

/* More would not be legible. The groups that were due the most are the ones shown. */
#define PLOT_TIMELINES_MAX 6
#define PLOT_BARS_MAX 40

void plot_write(FILE *out, const char *title, const Outcome *cgquota, const Outcome *flat);
