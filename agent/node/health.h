/* Says whether the node does what its policy says, and if not, why. An empty Error means yes. */
#pragma once

#include "agent/node/node.h"

/* Says why a limit or a share of some job is not in force. */
Error health_enforcement_error(const Node *node);

/* Says why some usage is not billed, and will not be until someone acts. */
Error health_billing_error(const Node *node);

/* Lists all that the admin should fix and that central cannot see for itself. */
Error health_trouble(const Node *node);

size_t health_count_stuck_jobs(const Node *node);
