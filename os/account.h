/* Questions to NSS. They may block on a directory server, so a daemon asks them off its loop.
 * -EAGAIN means that NSS failed: the answer is unknown, which is not the same as no. */
#pragma once

#include <sys/types.h>

#include "common/error.h"
#include "common/json.h"
#include "common/text.h"

typedef struct Account {
	char name[NAME_SIZE];
	uid_t uid;
	gid_t gid;
} Account;

/* -ENOENT if there is no such account. */
int account_by_name(const char *name, Account *account, Error *error);
int account_by_uid(uid_t uid, Account *account, Error *error);

/* 1 if the user is in the Unix group, as primary or other group, and 0 if not. */
int account_in_group(const char *user, const char *group, Error *error);

/* Appends the names of those in the Unix group, as far as NSS can list them. Not for threads. */
int account_list_group(const char *group, json_t *names, Error *error);
