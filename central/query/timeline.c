#include "central/query/timeline.h"

#include <sys/param.h>

#include "central/billing/totals.h"
#include "central/store/running.h"

typedef struct Loader {
	Timeline *timeline;
	const Policy *policy;
	uint64_t first_day, last_day;
} Loader;

/* The charges of a group that left the policy stay with its parent. */
static double *days_of(const Loader *loader, const char *group)
{
	return timeline_of(loader->timeline, policy_find_deepest(loader->policy, group)->index);
}

static void take_day(void *context, const SqlRow *row)
{
	const Loader *loader = context;

	days_of(loader, row->at[0].text)[(uint64_t)row->at[1].integer - loader->first_day] +=
		row->at[2].real;
}

/* This spreads the charge evenly over the job's time, as the daily totals do when the job ends. */
static void take_running(void *context, const Attempt *job)
{
	const Record *record = &job->record;
	const Loader *loader = context;
	double *days = days_of(loader, record->group);

	for (uint64_t day = MAX(record->started_usec / USEC_PER_DAY, loader->first_day);
	     day <= MIN(record_ended_usec(record) / USEC_PER_DAY, loader->last_day); day++)
		days[day - loader->first_day] +=
			record_charged_core_seconds(record) *
			job_fraction_in(record,
					(Period){ day * USEC_PER_DAY, (day + 1) * USEC_PER_DAY });
}

int timeline_load(const Call *call, Timeline *timeline, Error *error)
{
	uint64_t today = call->now_usec / USEC_PER_DAY;
	Loader loader = { timeline, call->policy, today + 1 - TIMELINE_DAYS, today };

	*timeline =
		(Timeline){ call->now_usec, NEW(double, call->policy->group_count *TIMELINE_DAYS) };
	sql_each(call->sql, take_day, &loader,
		 "SELECT name, day, charged_core_seconds FROM days"
		 " WHERE kind = 'group' AND day >= $1 AND day <= $2",
		 sql_count(loader.first_day), sql_count(today));
	return running_for_each(call->sql, END_OF_TIME_USEC, take_running, &loader, error);
}
