/* The live group tree: a cgroup for each group that has jobs here, and everyone's CPU share. */
#pragma once

#include "agent/agent.h"
#include "cgroup/cpu.h"
#include "policy/share/plan.h"

struct Branch {
	char *name;
	char *path; /* of its cgroup */
	Branch *parent;
	size_t index; /* in Agent.branches */

	size_t running; /* unfinished jobs in the subtree, as of the last rebalance */
	Allotment allotment;
	CpuSetting in_force; /* what the kernel last confirmed */
};

/* Rebuilds branches and jobs from the cgroups that an earlier agent left. */
int tree_adopt(Agent *agent, Error *error);

/* The group's branch, made now if it has none. */
int tree_branch_for(Agent *agent, const Group *group, Branch **branch, Error *error);

/* Divides the node among its jobs, and writes and reads back the values that change. */
void tree_rebalance(Agent *agent);

/* Reads every value back, and repairs and counts those that someone changed. */
void tree_verify(Agent *agent);

/* Removes the branches without jobs. They linger until then, since the next job may want them. */
void tree_prune(Agent *agent);
