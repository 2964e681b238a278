/* Tells the admin about HTCondor settings that have no counterpart in a policy. */
#pragma once

#include "condor/config/draft.h"

/* Adds one note for each kind of such setting that the site has changed, with what to do about
 * it. */
int import_note_unsupported(Draft *draft, Error *error);
