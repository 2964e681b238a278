#include "condor/negotiator_feed/priorities.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "condor/query.h"
#include "condor/tool.h"

/* HTCondor's defaults, for a user and for a nice user. */
#define USUAL_FACTOR 1000
#define NICE_FACTOR 1e10

/* Each change costs a tool's run, and the negotiator moves priorities a little by itself. */
#define CHANGES_MAX 50
#define TOLERANCE 0.05

static int compare_consumers(const void *left, const void *right)
{
	const SubmitterName *a = left, *b = right;

	return (a->consumer > b->consumer) - (a->consumer < b->consumer);
}

/* The part of a consumer's weight that goes to one of its names. */
typedef struct NameWeight {
	SubmitterName name;
	double weight;
} NameWeight;

static int compare_submitters(const void *left, const void *right)
{
	return strcmp(((const SubmitterName *)left)->submitter,
		      ((const SubmitterName *)right)->submitter);
}

static void split_weights(NameWeight *parts, size_t count)
{
	qsort(parts, count, sizeof(NameWeight), compare_consumers);
	for (size_t first = 0, end = 0; first < count; first = end) {
		const Consumer *consumer = parts[first].name.consumer;

		while (end < count && parts[end].name.consumer == consumer)
			end++;
		for (size_t i = first; i < end; i++)
			parts[i].weight = consumer_weight(consumer) / (double)(end - first) /
					  (consumer->nice ? NICE_FACTOR : USUAL_FACTOR);
	}
}

Priority *priorities_compute(const SubmitterName *names, size_t name_count, size_t *count)
{
	AUTO_FREE NameWeight *parts = NEW(NameWeight, name_count);
	Priority *priorities = NEW(Priority, name_count);

	for (size_t i = 0; i < name_count; i++)
		parts[i].name = names[i];
	split_weights(parts, name_count);
	qsort(parts, name_count, sizeof(NameWeight), compare_submitters);

	*count = 0;
	for (size_t first = 0, end = 0; first < name_count; first = end) {
		double weight = 0, real = INFINITY;

		for (; end < name_count && compare_submitters(&parts[first], &parts[end]) == 0;
		     end++) {
			weight += parts[end].weight;
			real = fmin(real, parts[end].name.consumer->load);
		}
		/* The negotiator takes no factor below 1. */
		priorities[(*count)++] =
			(Priority){ parts[first].name.submitter, real, fmax(1 / weight / real, 1),
				    parts[first].name.consumer };
	}
	return priorities;
}

/* The two values that the negotiator keeps for a submitter. */
typedef struct CurrentPriority {
	double real;
	double factor;
} CurrentPriority;

static void read_priority(void *known, char *const *cells)
{
	double factor = query_number(cells[2]);

	if (factor > 0)
		*MAP_ENSURE(known, cells[0], CurrentPriority) =
			(CurrentPriority){ query_number(cells[1]) / factor, factor };
}

static int read_priorities(Map *known, Error *error)
{
	return query_table(
		(const char *[]){ CONDOR_TOOL("userprio"), "-negotiator", "-allusers", NULL },
		(const char *[]){ QUERY_TEXT("Name"), QUERY_NUMBER("Priority"),
				  QUERY_NUMBER("PriorityFactor"), NULL },
		read_priority, known, error);
}

typedef struct Change {
	const char *submitter;
	bool is_factor; /* or else the real priority */
	double value;
	const Consumer *owner;
	double distance;
	size_t turn; /* how many changes for the same owner come before it */
} Change;

static double distance_from(const Map *known, const Change *change)
{
	const CurrentPriority *current = map_find(known, change->submitter);
	double value = !current ? 0 : change->is_factor ? current->factor : current->real;

	/* The negotiator has not yet heard of this name, and will give it the defaults. */
	if (value <= 0)
		value = change->is_factor ? USUAL_FACTOR : LOAD_MIN;
	return fabs(log(value / change->value));
}

static int compare_turns(const void *left, const void *right)
{
	const Change *a = left, *b = right;

	if (a->turn != b->turn)
		return a->turn < b->turn ? -1 : 1;
	return (a->distance < b->distance) - (a->distance > b->distance);
}

static int compare_owners(const void *left, const void *right)
{
	const Change *a = left, *b = right;

	return a->owner != b->owner ? (a->owner < b->owner ? -1 : 1) : compare_turns(a, b);
}

static size_t plan_changes(const Priority *priorities, size_t count, const Map *known,
			   Change *changes)
{
	size_t planned = 0;

	for (size_t i = 0; i < 2 * count; i++) {
		const Priority *priority = &priorities[i / 2];
		Change change = { priority->submitter, i % 2 == 0,
				  i % 2 ? priority->real : priority->factor,
				  .owner = priority->owner };

		change.distance = distance_from(known, &change);
		if (change.distance > TOLERANCE)
			changes[planned++] = change;
	}

	qsort(changes, planned, sizeof(Change), compare_owners);
	for (size_t i = 1; i < planned; i++)
		changes[i].turn =
			changes[i].owner == changes[i - 1].owner ? changes[i - 1].turn + 1 : 0;
	qsort(changes, planned, sizeof(Change), compare_turns);
	return MIN(planned, CHANGES_MAX);
}

static int make_change(const Change *change, Error *error)
{
	AUTO_FREE char *value = string_format("%.6g", change->value);
	AUTO_FREE char *output = NULL;

	return tool_run((const char *[]){ CONDOR_TOOL("userprio"),
					  change->is_factor ? "-setfactor" : "-setprio",
					  change->submitter, value, NULL },
			&output, error);
}

int priorities_apply(const Priority *priorities, size_t count, Error *error)
{
	AUTO_MAP Map known = { 0 };
	AUTO_FREE Change *changes = NEW(Change, 2 * count);
	size_t taken = 0;

	int r = count > 0 ? read_priorities(&known, error) : 0;
	size_t planned = plan_changes(priorities, count, &known, changes);
	for (size_t i = 0; r >= 0 && i < planned; i++)
		r = make_change(&changes[i], error);
	if (r >= 0 && planned > 0)
		r = read_priorities(&known, error);
	if (r < 0 || planned == 0)
		return r;

	/* -setprio reports success even when it is refused. One change that did not hold means
	 * nothing, as the negotiator may have moved that priority since. */
	for (size_t i = 0; i < planned; i++)
		taken += distance_from(&known, &changes[i]) < changes[i].distance / 2;
	if (taken == 0)
		return fail(
			error, -EPERM,
			"The negotiator did not take the priority of %s. Does its ALLOW_ADMINISTRATOR cover root here?",
			changes[0].submitter);
	return 0;
}
