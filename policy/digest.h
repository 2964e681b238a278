/* A short name for what a policy means, by which central tells that a node has another. */
#pragma once

#include "policy/policy.h"
#include "protocol/wire.h"

/* Comments, layout, letter case, the order of lines and the spelling of values do not change it. */
void policy_digest(const Policy *policy, char digest[POLICY_DIGEST_SIZE]);
