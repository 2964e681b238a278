/* Ends the running jobs that their node no longer reports. This is needed only if the node has lost
 * its spool, because otherwise the node ends such jobs itself. So central waits until it is sure.
 */
#pragma once

#include "central/billing/billing.h"
#include "central/ingest/sender.h"

/* `jobs` are the sender's own, after the report's records were billed. */
int lost_jobs_end(Billing *billing, NodeJobs *jobs, const Report *report, const Sender *sender,
		  Error *error);
