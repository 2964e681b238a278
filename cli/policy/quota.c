/* cgquota quota: shows each group's share of the pool, and what a given demand would get. */
#include "cli/policy/commands.h"
#include "common/text.h"
#include "display/view.h"
#include "policy/share/pool.h"

static int read_demand(const Usage *usage, const Policy *policy, const char *list,
		       PoolGrant *grants, Error *error)
{
	AUTO_FREE char *copy = string_copy(list);

	for (char *rest = copy, *item; (item = strtok_r(rest, ",", &rest));) {
		char *equals = strchr(item, '=');
		const Group *group;
		double cores;

		const char *end = equals ? text_read_decimal(text_strip(equals + 1), &cores) : NULL;
		if (!end || *end)
			usage_fail(
				usage,
				"--demand takes GROUP=CORES, with commas between them, not \"%s\"",
				item);

		*equals = '\0';
		int r = policy_require(policy, text_strip(item), &group, error);
		if (r < 0)
			return r;
		grants[group->index].own_demand += cores;
	}
	return 0;
}

/* `grant` is NULL without --demand. */
static json_t *view_group(const Group *group, double pool_cores, const PoolGrant *grant)
{
	const PoolGrant *known = grant ? grant : &(PoolGrant){ 0 };
	double share = group_shown_share(group);
	double demand = group->parent ? known->demand : known->own_demand;
	double granted = group->parent ? known->cores : known->own_cores;

	/* clang-format off */
	return allocated(json_pack("{ss sf so sb so so ss?}",
		"name", group->name,
		"pool_share", share,
		"quota_cores", json_real_if(pool_cores > 0, share * pool_cores),
		"accept_surplus", group_accepts_surplus(group),
		"demand_cores", json_real_if(grant, demand),
		"granted_cores", json_real_if(grant, granted),
		"capped_by", known->capped_by ? known->capped_by->name : NULL));
	/* clang-format on */
}

static void print_quotas(const Policy *policy, double pool_cores, const PoolGrant *grants,
			 const Format *format)
{
	const Column columns[] = {
		{ "GROUP", "name", CELL_TREE },
		{ "POOL SHARE", "pool_share", CELL_PERCENT },
		{ "CORES", "quota_cores", CELL_DECIMAL },
		{ "SURPLUS", "accept_surplus", CELL_TEXT },
		/* Without --demand, the list ends here. */
		grants ? (Column){ "DEMAND", "demand_cores", CELL_DECIMAL } : (Column){ 0 },
		{ "GRANTED", "granted_cores", CELL_DECIMAL },
		{ "CAPPED BY", "capped_by", CELL_TEXT },
		{ 0 },
	};
	json_t *groups = allocated(json_array());

	for (size_t i = 0; i < policy->group_count; i++)
		json_array_append_new(groups, view_group(policy->groups[i], pool_cores,
							 grants ? &grants[i] : NULL));

	AUTO_JSON json_t *view =
		allocated(json_pack("{so so}", "pool_cores",
				    json_real_if(pool_cores > 0, pool_cores), "groups", groups));
	print_view(format, view, "groups", columns);
}

int quota_main(Usage *usage, int argc, char **argv, Error *error)
{
	const char *path = POLICY_PATH, *cores = NULL, *demand = NULL;
	AUTO(policy_unref) Policy *policy = NULL;
	Format format = { 0 };

	usage->options = (const Option[]){
		CORES_OPTION(&cores),
		{ "demand", "GROUP=N,...",
		  "show how many cores each group would get if these groups wanted N cores each",
		  .text = &demand },
		POLICY_OPTION(&path),
		FORMAT_OPTIONS(&format),
		{ 0 },
	};
	usage->example = "cgquota quota --cores 1000 --demand 'LongJobs=900,<none>=50'";
	options_parse(usage, argc, argv);
	format_check(&format, usage);

	double pool_cores;
	int r = load_policy_for_pool(usage, path, cores, &policy, &pool_cores, error);
	if (r < 0)
		return r;
	if (demand && pool_cores <= 0)
		usage_fail(
			usage,
			"--demand needs the size of the pool: give --cores, or set PoolCores= in the policy");

	AUTO_FREE PoolGrant *grants = demand ? NEW(PoolGrant, policy->group_count) : NULL;
	if (demand) {
		r = read_demand(usage, policy, demand, grants, error);
		if (r < 0)
			return r;
		pool_divide(policy, pool_cores, grants);
	}
	print_quotas(policy, pool_cores, grants, &format);
	return 0;
}
