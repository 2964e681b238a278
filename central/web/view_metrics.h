/* Central's metrics for Prometheus. docs/web.md lists them. */
#pragma once

#include "central/handler/call.h"

/* The answer is the reply's "text". Its size has a bound, whatever the pool's. */
Handler get_metrics;
