#include "condor/negotiator_feed/priorities.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "common/text.h"
#include "condor/query.h"
#include "condor/tool.h"

/* HTCondor's defaults, for a user and for a nice user. */
#define USUAL_FACTOR 1000
#define NICE_FACTOR 1e10

/* Each change costs a tool's run, and the negotiator moves priorities a little by itself. */
#define CHANGES_MAX 50
#define TOLERANCE 0.05

static int compare_parties(const void *left, const void *right)
{
	const Alias *a = left, *b = right;

	return (a->party > b->party) - (a->party < b->party);
}

/* One party's part in one name. */
typedef struct Stake {
	Alias alias;
	double weight;
} Stake;

static int compare_submitters(const void *left, const void *right)
{
	return strcmp(((const Alias *)left)->submitter, ((const Alias *)right)->submitter);
}

static void weigh_stakes(Stake *stakes, size_t count)
{
	qsort(stakes, count, sizeof(Stake), compare_parties);
	for (size_t first = 0, end = 0; first < count; first = end) {
		const Party *party = stakes[first].alias.party;

		while (end < count && stakes[end].alias.party == party)
			end++;
		for (size_t i = first; i < end; i++)
			stakes[i].weight = party_weight(party) / (double)(end - first) /
					   (party->nice ? NICE_FACTOR : USUAL_FACTOR);
	}
}

Priority *priorities_work_out(const Alias *aliases, size_t alias_count, size_t *count)
{
	AUTO_FREE Stake *stakes = NEW(Stake, alias_count);
	Priority *priorities = NEW(Priority, alias_count);

	for (size_t i = 0; i < alias_count; i++)
		stakes[i].alias = aliases[i];
	weigh_stakes(stakes, alias_count);
	qsort(stakes, alias_count, sizeof(Stake), compare_submitters);

	*count = 0;
	for (size_t first = 0, end = 0; first < alias_count; first = end) {
		double weight = 0, real = INFINITY;

		for (; end < alias_count && compare_submitters(&stakes[first], &stakes[end]) == 0;
		     end++) {
			weight += stakes[end].weight;
			real = fmin(real, stakes[end].alias.party->load);
		}
		/* The negotiator takes no factor below 1. */
		priorities[(*count)++] =
			(Priority){ stakes[first].alias.submitter, real, fmax(1 / weight / real, 1),
				    stakes[first].alias.party };
	}
	return priorities;
}

static void take_priority(void *known, char *const *cells)
{
	double factor = query_number(cells[2]);

	if (factor > 0)
		json_object_set_new_nocheck(known, cells[0],
					    json_pack("{sf sf}", "real",
						      query_number(cells[1]) / factor, "factor",
						      factor));
}

static int read_priorities(json_t *known, Error *error)
{
	return query_table(
		(const char *[]){ CONDOR_TOOL("userprio"), "-negotiator", "-allusers", NULL },
		(const char *[]){ QUERY_TEXT("Name"), QUERY_NUMBER("Priority"),
				  QUERY_NUMBER("PriorityFactor"), NULL },
		take_priority, known, error);
}

typedef struct Change {
	const char *submitter;
	const char *key; /* "real" or "factor" */
	double value;
	const Party *owner;
	double distance;
	size_t turn; /* among its owner's */
} Change;

static double distance_from(const json_t *known, const Change *change)
{
	double value = json_number_at(json_object_get(known, change->submitter), change->key);

	/* The negotiator has yet to hear of this name, and will give it its defaults. */
	if (value <= 0)
		value = text_equal(change->key, "real") ? LOAD_MIN : USUAL_FACTOR;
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

static size_t plan_changes(const Priority *priorities, size_t count, const json_t *known,
			   Change *changes)
{
	size_t planned = 0;

	for (size_t i = 0; i < 2 * count; i++) {
		const Priority *priority = &priorities[i / 2];
		Change change = { priority->submitter, i % 2 ? "real" : "factor",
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

	return tool_run(
		(const char *[]){ CONDOR_TOOL("userprio"),
				  text_equal(change->key, "real") ? "-setprio" : "-setfactor",
				  change->submitter, value, NULL },
		&output, error);
}

int priorities_apply(const Priority *priorities, size_t count, Error *error)
{
	AUTO_JSON json_t *known = allocated(json_object());
	AUTO_FREE Change *changes = NEW(Change, 2 * count);
	size_t taken = 0;

	int r = count > 0 ? read_priorities(known, error) : 0;
	size_t planned = plan_changes(priorities, count, known, changes);
	for (size_t i = 0; r >= 0 && i < planned; i++)
		r = make_change(&changes[i], error);
	if (r >= 0 && planned > 0)
		r = read_priorities(known, error);
	if (r < 0 || planned == 0)
		return r;

	/* -setprio reports success even when it is refused. One change that did not hold means
	 * nothing, as the negotiator may have moved that priority since. */
	for (size_t i = 0; i < planned; i++)
		taken += distance_from(known, &changes[i]) < changes[i].distance / 2;
	if (taken == 0)
		return fail(
			error, -EPERM,
			"The negotiator did not take the priority of %s. Does its ALLOW_ADMINISTRATOR cover root here?",
			changes[0].submitter);
	return 0;
}
