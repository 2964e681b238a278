/* Whether the node does what its policy says, and if not, why. Each Error is empty if all is well.
 */
#pragma once

#include "agent/agent.h"

/* Looks at the node as it is now, and repairs what it can. */
void agent_check_health(Agent *agent);

/* False while the node should take no new jobs. */
bool agent_is_ready(const Agent *agent);

/* Tells the startd if that has changed. */
void agent_announce_readiness(Agent *agent);

/* Why a limit or a share of some job does not hold. */
Error agent_enforcement_trouble(const Agent *agent);

/* That, and whatever else the admin should see to that central cannot tell by itself. */
Error agent_trouble(const Agent *agent);

/* Why some usage is not billed, and will not be until someone acts. */
Error agent_billing_trouble(const Agent *agent);

/* How far the node's date is ahead of the pool's time. False if central has not yet told that. */
bool agent_find_skew(const Agent *agent, int64_t *seconds);

size_t agent_count_stuck(const Agent *agent);

NodeStatus agent_describe_node(const Agent *agent);
