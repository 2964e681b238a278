/* All that the models differ in: what the negotiator allots to each group in a cycle, and the order
 * in which it offers them the free cores. */
#pragma once

#include "policy/share/pool.h"
#include "simulator/workload.h"

typedef enum Model {
	MODEL_CGQUOTA,
	MODEL_FLAT,       /* HTCondor's defaults */
	MODEL_FLAT_EXACT, /* the same with NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION off */
} Model;

/* A group's own jobs, without its subgroups', as one cycle finds and treats them. */
typedef struct Bid {
	double held;
	double charge;

	double allotted; /* the results */
	double place;    /* the lowest goes first */
} Bid;

/* `grants` is what pool_divide made of the cycle's demand. Both arrays go by Group.index. */
void model_decide(Model model, const Workload *workload, const PoolGrant *grants, Bid *bids);
