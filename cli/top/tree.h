/* The tree of groups and jobs in `cgquota top`. */
#pragma once

#include "common/json.h"
#include "display/grid.h"

/* Of the jobs in each group. */
typedef enum JobOrder {
	ORDER_ID,
	ORDER_USED,
	ORDER_LEFT,
	ORDER_COUNT,
} JobOrder;

extern const char *const job_order_names[ORDER_COUNT];

/* `view` is from top_rates. */
Grid *top_tree(const json_t *view, JobOrder order, bool groups_only);

/* A bar of `width` marks that is full when all is used. The caller frees it. */
char *top_gauge(double used, double all, size_t width);
