#include "policy/follow.h"

#include <glob.h>
#include <sys/stat.h>

#include "common/hash.h"
#include "common/log.h"

static uint64_t stamp_file(uint64_t stamp, const char *path)
{
	struct stat status = { 0 };

	stat(path, &status);
	stamp = hash_number(stamp, status.st_ino);
	stamp = hash_number(stamp, (uint64_t)status.st_size);
	stamp = hash_number(stamp, (uint64_t)status.st_ctim.tv_sec);
	return hash_number(stamp, (uint64_t)status.st_ctim.tv_nsec);
}

static uint64_t stamp_files(const char *path)
{
	AUTO_FREE char *pattern = string_format("%s.d/*.conf", path);
	uint64_t stamp = stamp_file(HASH_START, path);
	glob_t drop_ins = { 0 };

	glob(pattern, 0, NULL, &drop_ins);
	for (size_t i = 0; i < drop_ins.gl_pathc; i++)
		stamp = stamp_file(stamp, drop_ins.gl_pathv[i]);
	globfree(&drop_ins);
	return stamp;
}

int policy_follow_first(FollowedPolicy *followed, Error *error)
{
	followed->stamp = stamp_files(followed->path);
	return policy_load(followed->path, &followed->policy, error);
}

void policy_follow(FollowedPolicy *followed)
{
	uint64_t stamp = stamp_files(followed->path);
	Policy *policy;

	if (stamp == followed->stamp)
		return;

	followed->stamp = stamp;
	if (policy_load(followed->path, &policy, &followed->error) < 0) {
		log_error("Keeping the last good policy. %s", followed->error.text);
		return;
	}

	policy_unref(followed->policy);
	followed->policy = policy;
	followed->error = (Error){ "" };
}
