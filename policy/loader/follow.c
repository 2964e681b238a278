#include "policy/loader/follow.h"

#include <sys/stat.h>

#include "common/hash.h"
#include "common/log.h"
#include "policy/loader/files.h"

static int stamp_file(void *context, const char *path, Error *error)
{
	struct stat status = { 0 };
	uint64_t *stamp = context;

	stat(path, &status);
	*stamp = hash_number(*stamp, status.st_ino);
	*stamp = hash_number(*stamp, (uint64_t)status.st_size);
	*stamp = hash_number(*stamp, (uint64_t)status.st_ctim.tv_sec);
	*stamp = hash_number(*stamp, (uint64_t)status.st_ctim.tv_nsec);
	return 0;
}

/* It is for the loader to say what cannot be read. */
static uint64_t stamp_files(const char *path)
{
	uint64_t stamp = HASH_START;
	Error ignored;

	policy_each_file(path, stamp_file, &stamp, &ignored);
	return stamp;
}

void policy_follow_first(FollowedPolicy *followed)
{
	followed->stamp = stamp_files(followed->paths.files);
	followed->policy = policy_load_first(&followed->paths, &followed->error);
}

void policy_follow(FollowedPolicy *followed)
{
	uint64_t stamp = stamp_files(followed->paths.files);
	Policy *policy;

	if (stamp == followed->stamp)
		return;

	followed->stamp = stamp;
	if (policy_load_next(&followed->paths, &policy, &followed->error) < 0) {
		log_error("Keeping the last good policy. %s", followed->error.text);
		return;
	}

	policy_unref(followed->policy);
	followed->policy = policy;
	followed->error = (Error){ "" };
}
