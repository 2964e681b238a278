/* The node's health and its group tree, as `cgquota status --json` has them. */
#pragma once

#include "agent/agent.h"
#include "policy/share/plan.h"

json_t *describe_status(const Agent *agent, bool with_idle_groups);

/* In cores, or null for none. */
json_t *json_cap(const Allotment *allotment);
