/* Takes a node's report into the store. */
#pragma once

#include "central/store.h"

/* A report that is malformed as a whole fails with -EBADMSG and changes nothing. A malformed record
 * in it is set aside and named in the reply, and the others are on disk when this returns. */
int ingest_report(Store *store, const char *text, size_t length, Moment moment, json_t **reply,
		  Error *error);
