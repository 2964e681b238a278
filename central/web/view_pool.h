/* What the page shows of the pool as a whole. The two lists are those of central/listing.h. */
#pragma once

#include "central/handler/call.h"

Handler get_page_pool;

/* Those that need looking at come first. "state" picks one. */
Handler get_page_nodes;

Handler get_page_holds;
