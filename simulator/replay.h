/* Runs a workload on a simulated pool, one negotiation cycle at a time, without preemption. */
#pragma once

#include "simulator/model.h"
#include "simulator/outcome.h"

#define CYCLE_SECONDS 60

/* Is called after each cycle with the fraction of the jobs that have finished. */
typedef void ProgressHandler(double done, void *context);

/* `on_progress` may be NULL. The workload must outlive the outcome. */
Outcome *replay_run(const Workload *workload, Model model, ProgressHandler *on_progress,
		    void *context);
