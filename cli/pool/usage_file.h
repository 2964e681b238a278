/* Reads a CSV file of group,user,core_hours, as a person or a spreadsheet writes it. */
#pragma once

#include "policy/rank/rank.h"

typedef struct UsageFile {
	UserStanding *users;
	size_t count;
	char *names; /* the users' names, one after another */
} UsageFile;

/* A heading row may give the columns in any order, and may have other columns too. Rows above the
 * heading are ignored. */
int usage_file_read(const char *path, const Policy *policy, UsageFile *file, Error *error);
void usage_file_clear(UsageFile *file);
