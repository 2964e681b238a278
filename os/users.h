/* Looks up users and Unix groups through NSS. A lookup can block on a directory server, so a daemon
 * does it outside its event loop. -EAGAIN means that NSS failed and the answer is unknown. */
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

/* Appends the names of the group's members, as far as NSS can list them. It is not thread-safe. */
int account_list_group(const char *group, json_t *names, Error *error);
