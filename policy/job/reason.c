#include "policy/job/reason.h"

#include "common/text.h"
#include "policy/job/kind.h"

/* Of the groups that are known to accept the user, finds the one with the highest limit. */
static const Group *group_with_higher_limit(const Policy *policy, const char *user, Key key,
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

static char *advice_for(const Policy *policy, const Record *record, Key key, uint64_t limit_usec)
{
	const Group *group = group_with_higher_limit(policy, record->user, key, limit_usec);

	if (!group)
		return string_copy("Shorten the job, or ask the pool's admin for a higher limit.");
	return string_format("For longer jobs, %s %s.", job_kind_of(record)->group_option,
			     group->name);
}

static DurationText format_used(uint64_t usec)
{
	return duration_format(usec < USEC_PER_SEC ? usec : usec - usec % USEC_PER_SEC);
}

char *stop_reason(const Policy *policy, const Record *record, const SavedState *saved,
		  EndReason cause, const Progress *progress)
{
	const Limits *limits = &saved->limits;
	bool cpu = cause == END_CPU_LIMIT;
	uint64_t limit_usec = cpu ? limits->max_cpu_usec : limits->max_runtime_usec;
	const char *kind = cpu ? "CPU" : "runtime";
	DurationText limit = duration_format(limit_usec);
	AUTO_FREE char *opening =
		string_format("%s after %s%s", job_kind_of(record)->stop_verb,
			      format_used(cpu ? progress->cpu_usec : progress->runtime_usec).text,
			      cpu ? " of CPU time" : "");
	AUTO_FREE char *jobs = text_equal(record->group, NO_GROUP)
				       ? string_copy("jobs outside a group")
				       : string_format("jobs in group %s", record->group);

	if (progress->transferring)
		return string_format(
			"%s: %s have a %s limit of %s, and this one's output transfer or "
			"PostCmd also used up the grace of %s. Send less output.",
			opening, jobs, kind, limit.text,
			duration_format(limits->transfer_grace_usec).text);
	if (!cpu && limit_usec == saved->requested_runtime_usec)
		return string_format(
			"%s: the job asked for a runtime limit of %s. Ask for more with %s.",
			opening, limit.text, job_kind_of(record)->runtime_option);

	AUTO_FREE char *advice =
		advice_for(policy, record, cpu ? KEY_MAX_CPU_TIME : KEY_MAX_RUNTIME, limit_usec);
	return string_format("%s: %s have a %s limit of %s. %s", opening, jobs, kind, limit.text,
			     advice);
}
