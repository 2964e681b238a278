#include "policy/job/reason.h"

#include "common/text.h"

/* The group with the highest limit above `limit_usec` that is known to take the user. */
static const Group *roomier_group(const Policy *policy, const char *user, Key key,
				  uint64_t limit_usec)
{
	const Group *best = NULL;
	Error unused;
	Owner owner;

	if (owner_parse(user, "", &owner, &unused) < 0)
		return NULL;

	for (size_t i = 1; i < policy->group_count; i++) {
		const Group *group = policy->groups[i];
		uint64_t usec = group_setting(group, key)->usec;

		if (usec > limit_usec && members_include(group_setting(group, KEY_MEMBERS)->members,
							 &owner, NULL, &unused) > 0) {
			best = group;
			limit_usec = usec;
		}
	}
	return best;
}

static char *remedy(const Policy *policy, const Stop *stop, Key key, uint64_t limit_usec)
{
	const Group *group = roomier_group(policy, stop->user, key, limit_usec);

	if (!group)
		return string_copy("Shorten the job, or ask the pool's admin for a higher limit.");
	return string_format("For longer jobs, %s%s.",
			     stop->scheduled ? "submit with accounting_group = "
					     : "run with --group ",
			     group->name);
}

static DurationText format_used(uint64_t usec)
{
	return duration_format(usec < USEC_PER_SEC ? usec : usec - usec % USEC_PER_SEC);
}

char *stop_reason(const Policy *policy, const Stop *stop)
{
	bool cpu = stop->cause == END_CPU_LIMIT;
	uint64_t limit_usec = cpu ? stop->limits->max_cpu_usec : stop->limits->max_runtime_usec;
	const char *kind = cpu ? "CPU" : "runtime";
	DurationText limit = duration_format(limit_usec);
	AUTO_FREE char *opening = string_format(
		"%s after %s%s", stop->scheduled ? "Held" : "Killed",
		format_used(cpu ? stop->progress->cpu_usec : stop->progress->runtime_usec).text,
		cpu ? " of CPU time" : "");
	AUTO_FREE char *jobs = text_equal(stop->group, NO_GROUP)
				       ? string_copy("jobs outside a group")
				       : string_format("jobs in group %s", stop->group);

	if (stop->progress->transferring)
		return string_format(
			"%s: %s have a %s limit of %s, and this one's output transfer or "
			"PostCmd also used up the grace of %s. Send less output.",
			opening, jobs, kind, limit.text,
			duration_format(stop->limits->transfer_grace_usec).text);
	if (!cpu && limit_usec == stop->wish_usec)
		return string_format(
			"%s: the job asked for a runtime limit of %s. Ask for more with %s.",
			opening, limit.text,
			stop->scheduled ? "+CgquotaMaxRuntime" : "--max-runtime");

	AUTO_FREE char *advice =
		remedy(policy, stop, cpu ? KEY_MAX_CPU_TIME : KEY_MAX_RUNTIME, limit_usec);
	return string_format("%s: %s have a %s limit of %s. %s", opening, jobs, kind, limit.text,
			     advice);
}
