/* Totals of the stored records, and the records that were set aside. */
#pragma once

#include "central/store.h"

/* `by` is "group", "user", "node" or "job"; anything else fails with -EINVAL. A job that began
 * before `since_usec` counts with the part of its time that lies after it. */
int usage_totals(Store *store, const char *by, uint64_t since_usec, json_t **view, Error *error);

int usage_set_aside(Store *store, json_t **view, Error *error);
