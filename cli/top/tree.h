/* Builds the tree of groups and jobs that `cgquota top` shows. */
#pragma once

#include "common/json.h"
#include "display/grid.h"

/* How the jobs of each group are sorted. */
typedef enum JobOrder {
	ORDER_ID,
	ORDER_USED,
	ORDER_LEFT,
	ORDER_COUNT,
} JobOrder;

extern const char *const job_order_names[ORDER_COUNT];

/* `view` is from top_rates. */
Grid *top_tree(const json_t *view, JobOrder order, bool groups_only);

/* Returns a bar of `width` characters, filled to `used` out of `all`. The caller frees it. */
char *top_gauge(double used, double all, size_t width);
