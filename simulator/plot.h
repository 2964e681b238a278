/* Draws two replays of one workload side by side, as a self-contained SVG picture. */
#pragma once

#include <stdio.h>

#include "simulator/outcome.h"

/* More would not be readable. The plot shows the groups that were due the most cores. */
#define PLOT_TIMELINES_MAX 6
#define PLOT_BARS_MAX 40

void plot_write(FILE *out, const char *title, const Outcome *cgquota, const Outcome *flat);
