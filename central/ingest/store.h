/* Takes the nodes' reports into the store. */
#pragma once

#include "central/handler/call.h"
#include "central/ingest/parse.h"

/* Takes them in order, in the call's transaction, and fills in an empty object as the reply to
 * each. A wrong record is set aside and named in the reply, and the others go through. */
int ingest_reports(const Call *call, Report *const *reports, json_t *const *replies, size_t count,
		   Error *error);

/* The same for one report, which is the call's arguments. */
Handler post_report;
