/* Makes sure that each job is billed once, even when its node changes its name. */
#pragma once

#include "central/ingest/sender.h"

/* Sets the node of each entry to the name that it is billed under. That is the sender's name,
 * unless the job has already finished under a former name. A running job moves to the sender's
 * name. The report must come from a spool. */
int rename_entries(const Call *call, Report *report, const Sender *sender, Error *error);
