/* The site's HTCondor settings that have no counterpart in a policy. */
#pragma once

#include "condor/config/draft.h"

/* Asks HTCondor what the site has set, and notes each kind once, with what to do about it. */
int note_left_behind(Draft *draft, Error *error);
