/* Step 3 for a report: bills the records that pass the checks, and sets the others aside. */
#pragma once

#include "central/handler/call.h"
#include "central/ingest/parse.h"

/* Stores the reports in order, in the call's transaction. Each of `replies` is an empty object to
 * fill in. It fails only if the database does. The reports are changed, so do not store them twice.
 */
int reports_store(const Call *call, Report *const *reports, json_t *const *replies, size_t count,
		  Error *error);
