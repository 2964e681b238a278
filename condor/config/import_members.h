/* Imports each group's members from the accounting-group maps. */
#pragma once

#include "condor/config/draft.h"

/* Adds up the members from the schedd's map and from `files`. A note names each group whose members
 * may differ from those in the maps. */
int import_members(Draft *draft, const char *const *files, size_t file_count, Error *error);
