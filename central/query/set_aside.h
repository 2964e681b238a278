/* Records that central could not use, kept for the admin to look at. */
#pragma once

#include "central/handler/call.h"

/* `place` is the record's index in its report. */
void set_aside_add(const Call *call, const char *sender, size_t place, const char *excerpt,
		   const char *cause);

/* Keeps the newest 10,000. */
void set_aside_trim(const Call *call);

Handler get_set_aside;
