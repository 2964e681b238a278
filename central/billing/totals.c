#include "central/billing/totals.h"

#include <string.h>
#include <sys/param.h>

double job_fraction_in(const Record *record, Period period)
{
	uint64_t usec = MIN(record_ended_usec(record), period.until_usec) -
			MAX(record->started_usec, period.since_usec);

	return record->wall_usec > 0 ? (double)usec / (double)record->wall_usec : 1;
}

void totals_add_usage(UsageTotal *total, const Record *record, double fraction)
{
	total->cpu_seconds += fraction * usec_to_seconds(record->cpu_usec);
	total->allocated_core_seconds += fraction * record_allocated_core_seconds(record);
	total->charged_core_seconds += fraction * record_charged_core_seconds(record);
}

/* The key is the group, a tab and the user. No name contains a tab. */
ChargeTotal *totals_ensure_charge(Map *charges, const char *group, const char *user)
{
	size_t group_length = strnlen(group, NAME_SIZE - 1);
	char key[2 * NAME_SIZE];
	char *end = mempcpy(key, group, group_length);

	*end++ = '\t';
	end = mempcpy(end, user, strnlen(user, NAME_SIZE - 1));
	*end = '\0';

	ChargeTotal *total = map_ensure(charges, key, sizeof(ChargeTotal) + group_length + 1);
	if (!total->user) {
		total->user = map_key_of(total) + group_length + 1;
		memcpy(total->group, group, group_length);
	}
	return total;
}

ChargeTotal *totals_add_charge(Map *charges, const Attempt *job, const HalfLives *half_lives,
			       uint64_t now_usec)
{
	ChargeTotal *total = totals_ensure_charge(charges, job->record.group, job->record.user);
	uint64_t ended_usec = record_ended_usec(&job->record);

	total->core_seconds +=
		job->unsettled_core_seconds * half_lives_decay(half_lives, ended_usec, now_usec);
	total->last_ran_usec = MAX(total->last_ran_usec, ended_usec);
	return total;
}

static int compare_keys(const void *left, const void *right)
{
	return strcmp(map_key_of(*(void *const *)left), map_key_of(*(void *const *)right));
}

void **totals_sorted(const Map *totals)
{
	void **values = NEW(void *, map_count(totals) + 1);
	size_t count = 0;

	MAP_FOREACH (totals, void, value)
		values[count++] = value;
	qsort(values, count, sizeof(void *), compare_keys);
	return values;
}
