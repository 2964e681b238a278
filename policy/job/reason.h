/* Writes the message that tells a user why a job was stopped and what to do about it. */
#pragma once

#include "policy/job/saved_state.h"

/* `cause` is END_RUNTIME_LIMIT or END_CPU_LIMIT. The caller frees the message. */
char *stop_reason(const Policy *policy, const Record *record, const SavedState *saved,
		  EndReason cause, const Progress *progress);
