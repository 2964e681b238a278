/* Keeps each job billed once when its node changes its name. */
#pragma once

#include "central/ingest/sender.h"

/* For a report from a spool: gives each entry the node that it is billed under. That is the sender,
 * unless the job has ended under a former name. A running job moves to the sender. */
int rename_entries(const Call *call, Report *report, const Sender *sender, Error *error);
