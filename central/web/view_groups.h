/* What the page shows of groups and their users. The lists are those of central/listing.h. */
#pragma once

#include "central/handler/call.h"

/* The subgroups of "group", or the top of the tree, or all that a search finds. "order" is rank,
 * use or name. "around" names a group, and replaces the offset with one that shows it. */
Handler get_page_groups;

/* "path": from the top of the tree down to "group". */
Handler get_page_group;

/* The users of a subtree, or all that a search finds, the most charged first. */
Handler get_page_users;
