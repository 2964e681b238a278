/* Takes a node's report into the store. */
#pragma once

#include "central/call.h"

/* A report that is wrong as a whole fails and changes nothing. A wrong record in it is set aside
 * and named in the reply, and the others go through. */
Handler post_report;
