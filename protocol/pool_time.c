#include "protocol/pool_time.h"

#include <sys/param.h>

#include "common/text.h"
#include "protocol/skew.h"

#define NODE_DATE_LIFE_USEC (4 * REPORT_INTERVAL_USEC)

/* A date beyond this is more likely a wrong year than such a long outage. */
#define DOWNTIME_MAX_USEC (180 * USEC_PER_DAY)

/* A time service steps the date soon after the boot. */
#define BOOT_PHASE_USEC (5 * USEC_PER_MINUTE)

/* After an outage, the first few nodes are no real majority. All nodes retry within this time. */
#define MAJORITY_WAIT_USEC (5 * USEC_PER_MINUTE)

/* A pool of one machine has no second date. There, a date is believed once it has lasted so
 * long. */
#define LONE_DATE_WAIT_USEC USEC_PER_HOUR

static int64_t offset_of(uint64_t usec, uint64_t uptime_usec)
{
	return (int64_t)usec - (int64_t)uptime_usec;
}

static bool is_fresh(const NodeDate *entry, uint64_t uptime_usec)
{
	return entry->node[0] && uptime_usec < entry->reported_uptime_usec + NODE_DATE_LIFE_USEC;
}

PoolTime pool_time_start(ClockReading now, uint64_t last_usec)
{
	int64_t earliest = offset_of(last_usec > 0 ? last_usec : now.date_usec, now.uptime_usec);

	return (PoolTime){ .offset = earliest,
			   .source = TIME_GUESSED,
			   .earliest = earliest,
			   .own_date = offset_of(now.date_usec, now.uptime_usec),
			   .own_date_since_usec = now.uptime_usec };
}

/* A machine has one entry, even if it changes its name or boots again. */
static NodeDate *find_entry(PoolTime *time, uint64_t uptime_usec, const NodeStatus *node)
{
	NodeDate *vacant = NULL;

	for (NodeDate *entry = time->node_dates; entry < time->node_dates + NODE_DATES_MAX;
	     entry++) {
		if (text_equal(entry->node, node->name) || text_equal(entry->boot, node->boot))
			return entry;
		if (!vacant && !is_fresh(entry, uptime_usec))
			vacant = entry;
	}
	return vacant;
}

void pool_time_add_report(PoolTime *time, uint64_t uptime_usec, const NodeStatus *node,
			  bool is_own_machine)
{
	/* The node has kept the time while central's machine was down. */
	if (time->source != TIME_SETTLED && node->pool_usec > 0) {
		time->offset = offset_of(node->pool_usec, uptime_usec);
		time->source = TIME_SETTLED;
	}
	time->has_other_machines |= !is_own_machine;
	if (is_own_machine || node->date_usec == 0)
		return;

	NodeDate *entry = find_entry(time, uptime_usec, node);
	if (!entry)
		return;
	TEXT_COPY(entry->node, node->name);
	TEXT_COPY(entry->boot, node->boot);
	entry->date = offset_of(node->date_usec, uptime_usec);
	entry->reported_uptime_usec = uptime_usec;
}

/* Central's own date comes first. */
static size_t list_dates(const PoolTime *time, uint64_t uptime_usec, int64_t *dates)
{
	size_t count = 0;

	dates[count++] = time->own_date;
	for (size_t i = 0; i < NODE_DATES_MAX; i++)
		if (is_fresh(&time->node_dates[i], uptime_usec))
			dates[count++] = time->node_dates[i].date;
	return count;
}

static const int64_t *find_majority(const int64_t *dates, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t votes = 0;

		for (size_t j = 0; j < count; j++)
			votes += dates_agree(dates[i], dates[j]);
		if (votes >= 2 && 2 * votes > count)
			return &dates[i];
	}
	return NULL;
}

static void use_plausible_date(PoolTime *time, const int64_t *dates, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (dates[i] > time->earliest - (int64_t)DATE_TOLERANCE_USEC &&
		    dates[i] < time->earliest + (int64_t)DOWNTIME_MAX_USEC) {
			time->offset = dates[i];
			time->source = TIME_PLAUSIBLE;
			return;
		}
}

static void settle_on(PoolTime *time, int64_t date)
{
	if (!dates_agree(time->offset, date))
		time->offset = date;
	time->source = TIME_SETTLED;
}

/* Returns the date that most machines have, or NULL if there is none or it must still wait. */
static const int64_t *count_votes(PoolTime *time, const int64_t *dates, size_t count,
				  uint64_t uptime_usec)
{
	const int64_t *majority = find_majority(dates, count);

	if (!majority || dates_agree(*majority, time->own_date) ||
	    dates_agree(*majority, time->offset)) {
		time->outvoted_since_usec = 0;
		return majority;
	}
	if (time->outvoted_since_usec == 0)
		time->outvoted_since_usec = uptime_usec;
	return uptime_usec >= time->outvoted_since_usec + MAJORITY_WAIT_USEC ? majority : NULL;
}

uint64_t pool_time_read(PoolTime *time, ClockReading now)
{
	int64_t own_date = offset_of(now.date_usec, now.uptime_usec), dates[NODE_DATES_MAX + 1];

	if (!dates_agree(own_date, time->own_date))
		time->own_date_since_usec = now.uptime_usec;
	time->own_date = own_date;

	size_t count = list_dates(time, now.uptime_usec, dates);
	const int64_t *majority = count_votes(time, dates, count, now.uptime_usec);
	if (majority)
		settle_on(time, *majority);
	else if (!time->has_other_machines &&
		 now.uptime_usec >= time->own_date_since_usec + LONE_DATE_WAIT_USEC)
		settle_on(time, own_date);
	else if (time->source == TIME_GUESSED ||
		 (time->source == TIME_PLAUSIBLE && now.uptime_usec < BOOT_PHASE_USEC))
		use_plausible_date(time, dates, count);

	/* Central's own date has no network delay, so it is the most exact. */
	if (dates_agree(time->offset, own_date))
		time->offset = own_date;
	return (uint64_t)MAX(time->offset + (int64_t)now.uptime_usec, 0);
}
