/* How many calls, and how many bytes of answers, each user may have. Root and the system's accounts
 * have no ration. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Counts a call, unless the user has none left. */
bool ration_take_call(uid_t uid);

/* The size of an answer is known only once it is made, so the last one may overdraw the ration. */
bool ration_has_bytes(uid_t uid);
void ration_take_bytes(uid_t uid, size_t bytes);
