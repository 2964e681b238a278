/* Limits the calls and the bytes of answers that each user gets. System accounts have no limit. */
#pragma once

#include <systemd/sd-bus.h>

#include "common/error.h"

/* Counts a call. Fails with -EBUSY if the user has none left. */
int rate_limit_count_call(uid_t uid, Error *error);

/* Finds the caller, and checks its bytes before an answer is made. A refusal then costs nothing. */
int rate_limit_check_caller(sd_bus_message *call, uid_t *uid, Error *error);

/* The size of an answer is known only once it is made, so the last answer may exceed the limit. */
int rate_limit_check_bytes(uid_t uid, Error *error);
void rate_limit_count_bytes(uid_t uid, size_t bytes);
