/* The requests that need an admin's right, and change stored data. */
#pragma once

#include "central/handler/call.h"

/* Sets charges to zero: both the settled ones, and those of running jobs. */
Handler post_reset;

/* Sets a user's priority factor. */
Handler post_factor;

/* Removes a node from the list, and ends its running jobs as lost. */
Handler post_forget;

/* Grants or renews the lease of the negotiator feed, and stores its orders. */
Handler post_feed;
