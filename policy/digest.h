/* Computes a hash of what a policy means. Central uses it to see that a node has another policy. */
#pragma once

#include "policy/policy.h"
#include "protocol/wire.h"

/* Comments, layout, letter case, the order of lines and the spelling of values do not change it. */
void policy_digest(const Policy *policy, char digest[POLICY_DIGEST_SIZE]);
