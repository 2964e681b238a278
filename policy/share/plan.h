/* Computes cpu.weight and cpu.max for the cgroup of each job and group on one node. */
#pragma once

#include "policy/policy.h"

#define CPU_WEIGHT_MAX 10000

/* What one cgroup is to get. */
typedef struct Allotment {
	double cores;
	unsigned weight;
	double cap_cores; /* INFINITY for none */
} Allotment;

typedef struct PlanGroup {
	const char *name; /* if the policy no longer has this group, it has no quota */
	size_t parent;    /* an earlier entry; entry 0 is the root */
	Allotment allotment;
} PlanGroup;

typedef struct PlanJob {
	size_t group;
	const char *user;
	double cpus;
	bool nice;
	bool scheduled;     /* a scheduler gave it its cpus */
	bool outside_quota; /* the scheduler did not count them against the group */
	Allotment allotment;
} PlanJob;

typedef struct Plan {
	double node_cores;
	bool paused; /* then there are no caps, and a job's weight follows its cpus */
	PlanGroup *groups;
	size_t group_count;
	PlanJob *jobs;
	size_t job_count;
} Plan;

/* Fills in every allotment. */
void plan_make(Plan *plan, const Policy *policy);
