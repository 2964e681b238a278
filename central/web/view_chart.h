/* What the page's chart shows. */
#pragma once

#include "central/handler/call.h"

/* The charges of "group", or of the pool, on each of the last "days", split among its largest
 * subgroups. */
Handler get_page_timeline;
