/* Runs a workload through a pool, one negotiation cycle at a time, with no preemption. */
#pragma once

#include "simulator/model.h"
#include "simulator/outcome.h"

#define CYCLE_SECONDS 60

/* Hears after each cycle what part of the jobs has finished, from 0 to 1. */
typedef void ReplayObserver(double done, void *context);

/* `observer` may be NULL. The workload must outlive the outcome. */
Outcome *replay_run(const Workload *workload, Model model, ReplayObserver *observer, void *context);
