/* Lists the files that a policy is made of. */
#pragma once

#include "common/error.h"

typedef int PolicyFileVisitor(void *context, const char *path, Error *error);

/* Visits `path` and then `path`.d/NAME.conf in the order of their names, until one fails. */
int policy_each_file(const char *path, PolicyFileVisitor *visit, void *context, Error *error);
