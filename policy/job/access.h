/* Lists who may use which group, in a form that needs neither the policy nor NSS. With it HTCondor
 * can refuse a non-member early. The agent still makes the final decision. */
#pragma once

#include "policy/policy.h"

/* Appends the names of the Unix group's members. The programs pass account_list_group. */
typedef int (*UnixGroupLister)(const char *group, json_t *names, Error *error);

/* "lists" has each list of users once, under the name of the group that declares it. "groups" has
 * the root, and each group whose rule is not its parent's: the name of its list, or null for
 * everyone. Without a `lister`, a list with a Unix group stands for everyone. */
int access_rules(const Policy *policy, UnixGroupLister lister, json_t **rules, Error *error);
