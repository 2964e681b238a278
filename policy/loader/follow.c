#include "policy/loader/follow.h"

#include <sys/stat.h>

#include "common/hash.h"
#include "common/log.h"
#include "policy/loader/files.h"

static int hash_file(void *context, const char *path, Error *error)
{
	struct stat status = { 0 };
	uint64_t *hash = context;

	stat(path, &status);
	*hash = hash_number(*hash, status.st_ino);
	*hash = hash_number(*hash, (uint64_t)status.st_size);
	*hash = hash_number(*hash, (uint64_t)status.st_ctim.tv_sec);
	*hash = hash_number(*hash, (uint64_t)status.st_ctim.tv_nsec);
	return 0;
}

/* Errors are ignored here, since the loader reports them. */
static uint64_t hash_files(const char *path)
{
	uint64_t hash = HASH_START;
	Error ignored;

	policy_each_file(path, hash_file, &hash, &ignored);
	return hash;
}

void policy_follow_first(FollowedPolicy *followed)
{
	followed->stamp = hash_files(followed->paths.files);
	followed->policy = policy_load_first(&followed->paths, &followed->error);
}

void policy_follow(FollowedPolicy *followed)
{
	uint64_t hash = hash_files(followed->paths.files);
	Policy *policy;

	if (hash == followed->stamp)
		return;

	followed->stamp = hash;
	if (policy_load_next(&followed->paths, &policy, &followed->error) < 0) {
		log_error("Keeping the last good policy. %s", followed->error.text);
		return;
	}

	policy_unref(followed->policy);
	followed->policy = policy;
	followed->error = (Error){ "" };
}
