/* A short name for what a policy means, by which central tells that a node has another. */
#pragma once

#include "common/wire.h"
#include "policy/policy.h"

/* Comments, layout, letter case, the order of lines and the spelling of values do not change it. */
void policy_digest(const Policy *policy, char digest[POLICY_DIGEST_SIZE]);
