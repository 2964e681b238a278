/* Decides how many cores each group is allotted in a cycle, and in which order groups are served.
 * This is the only part of the simulator that differs between the models. */
#pragma once

#include "policy/share/pool.h"
#include "simulator/workload.h"

typedef enum Model {
	MODEL_CGQUOTA,
	MODEL_FLAT,       /* HTCondor's defaults */
	MODEL_FLAT_EXACT, /* the same with NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION off */
} Model;

/* The inputs and results of one cycle for a group's own jobs, without those of its subgroups. */
typedef struct Allocation {
	double held;     /* input: cores in use */
	double charge;   /* input: decayed core-seconds, times the charge factor */
	double allotted; /* result: cores */
	double position; /* result: the group with the lowest is served first */
} Allocation;

/* `grants` is the result of pool_divide for this cycle. Both arrays are indexed by Group.index. */
void model_decide(Model model, const Workload *workload, const PoolGrant *grants,
		  Allocation *allocations);
