/* Divides the node's cores among its groups and jobs, and writes the result to their cgroups. */
#pragma once

#include "agent/job/job.h"

typedef struct Shares {
	double cores;     /* that are online */
	Error error;      /* why the shares are not in force; empty if they are */
	uint64_t repairs; /* of values that something else had changed */
} Shares;

/* Writes the values that change, and reads them back. */
void shares_update(Shares *shares, const GroupTree *tree, const JobList *jobs,
		   const JobContext *context);

/* Reads every value back, and counts those that have changed. The next update repairs them. */
void shares_detect_changes(Shares *shares, const GroupTree *tree, const JobList *jobs);
