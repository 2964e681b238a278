#include "os/users.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>

#include "common/text.h"

/* Room for a group of several hundred thousand members. Only the written pages take memory. */
#define GROUP_BUFFER_SIZE ((size_t)16 << 20)
#define PASSWD_BUFFER_SIZE 16384

static int copy_account(int result, const struct passwd *found, const char *wanted,
			Account *account, Error *error)
{
	if (result != 0)
		return fail(error, -EAGAIN, "Cannot look up user %s: %s", wanted, strerror(result));
	if (!found)
		return fail(error, -ENOENT, "There is no user %s on this machine.", wanted);

	TEXT_COPY(account->name, found->pw_name);
	account->uid = found->pw_uid;
	account->gid = found->pw_gid;
	return 0;
}

int account_by_name(const char *name, Account *account, Error *error)
{
	char buffer[PASSWD_BUFFER_SIZE];
	struct passwd entry, *found;

	int result = getpwnam_r(name, &entry, buffer, sizeof(buffer), &found);
	return copy_account(result, found, name, account, error);
}

int account_by_uid(uid_t uid, Account *account, Error *error)
{
	AUTO_FREE char *wanted = string_format("with uid %u", uid);
	char buffer[PASSWD_BUFFER_SIZE];
	struct passwd entry, *found;

	int result = getpwuid_r(uid, &entry, buffer, sizeof(buffer), &found);
	return copy_account(result, found, wanted, account, error);
}

/* Directory servers often leave a group's member list empty, and list only each user's groups. */
static bool account_has_gid(const Account *account, gid_t gid)
{
	AUTO_FREE gid_t *gids = NEW(gid_t, NGROUPS_MAX);
	int count = NGROUPS_MAX;

	count = getgrouplist(account->name, account->gid, gids, &count);
	for (int i = 0; i < count; i++)
		if (gids[i] == gid)
			return true;
	return false;
}

/* When a directory server is down, glibc reports the "not found" of the next source. So an unknown
 * group is a failure, and never an empty group. */
static int find_group(const char *name, struct group *group, char *buffer, Error *error)
{
	struct group *found;

	int result = getgrnam_r(name, group, buffer, GROUP_BUFFER_SIZE, &found);
	if (result != 0 || !found)
		return fail(error, -EAGAIN, "Cannot look up Unix group %s: %s", name,
			    result != 0 ? strerror(result)
					: "it does not exist, or its directory is down");
	return 0;
}

int account_in_group(const char *user, const char *group, Error *error)
{
	AUTO_FREE char *buffer = allocated(malloc(GROUP_BUFFER_SIZE));
	struct group entry;
	Account account;

	int r = find_group(group, &entry, buffer, error);
	if (r < 0)
		return r;

	for (char **member = entry.gr_mem; *member; member++)
		if (text_equal(*member, user))
			return 1;

	r = account_by_name(user, &account, error);
	if (r < 0)
		return r == -ENOENT ? 0 : r;
	return account_has_gid(&account, entry.gr_gid);
}

static void append_name(json_t *names, const char *name)
{
	char printable[NAME_SIZE];

	TEXT_COPY(printable, name);
	json_array_append_new(names, json_string(printable));
}

int account_list_group(const char *group, json_t *names, Error *error)
{
	AUTO_FREE char *buffer = allocated(malloc(GROUP_BUFFER_SIZE));
	struct group entry;

	int r = find_group(group, &entry, buffer, error);
	if (r < 0)
		return r;

	for (char **member = entry.gr_mem; *member; member++)
		append_name(names, *member);
	setpwent();
	for (const struct passwd *user; (user = getpwent());)
		if (user->pw_gid == entry.gr_gid)
			append_name(names, user->pw_name);
	endpwent();
	return 0;
}
