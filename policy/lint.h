/* Finds what is valid in a policy but probably not meant. */
#pragma once

#include "policy/policy.h"

/* Each text reads "FILE:LINE: warning: ...". */
typedef void (*LintHandler)(void *context, const char *text);

void policy_lint(const Policy *policy, UnixGroupLookup lookup, LintHandler warn, void *context);
