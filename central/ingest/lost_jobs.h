/* Ends the running jobs that their node no longer tells of. A node closes such records itself,
 * unless its spool is gone, so this can afford to wait until it is sure. */
#pragma once

#include "central/ingest/sender.h"
#include "central/store/billing.h"

/* For the sender's own roster, after the report has been entered. */
int losses_find(Books *books, Roster *roster, const Report *report, const Sender *sender,
		Error *error);
