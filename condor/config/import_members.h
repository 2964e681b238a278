/* Who may use each group, by the accounting-group maps. */
#pragma once

#include "condor/config/draft.h"

/* Sets the members from the schedd's map and from `files`, which all add up. Names in a note each
 * group whose members may differ from those of the maps. */
int import_members(Draft *draft, const char *const *files, size_t file_count, Error *error);
