#include "cli/policy/options.h"

#include "policy/quota.h"

double parse_pool_size(const Usage *usage, const char *text)
{
	Setting size = { 0 };
	Error error;

	if (text && keys[KEY_POOL_CORES].parse(text, &size, &error) < 0)
		usage_fail(usage, "--cores: %s", error.text);
	return size.number;
}

int load_policy_for_pool(const Usage *usage, const char *path, const char *cores, Policy **policy,
			 double *pool_cores, Error *error)
{
	*pool_cores = parse_pool_size(usage, cores);
	int r = policy_load(path, policy, error);
	if (r < 0)
		return r;

	if (cores)
		quota_compute_shares(*policy, *pool_cores);
	else
		*pool_cores = group_setting(policy_root(*policy), KEY_POOL_CORES)->number;
	return 0;
}
