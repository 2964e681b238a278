/* A CSV file of group,user,core_hours, as a person or a spreadsheet saves it. */
#pragma once

#include "policy/rank/rank.h"

typedef struct UsageFile {
	UserStanding *users;
	size_t count;
	char *names; /* the users', one after another */
	size_t names_size;
} UsageFile;

/* A heading row may name the columns in any order, among others, and titles may stand above it. */
int usage_file_read(const char *path, const Policy *policy, UsageFile *file, Error *error);
void usage_file_clear(UsageFile *file);
