#include "condor/negotiator_feed/survey.h"

#include <math.h>

#include "common/text.h"
#include "condor/classad.h"
#include "condor/query.h"
#include "condor/tool.h"
#include "policy/job/admission.h"

enum {
	RESOURCE_COUNT = 3
};

typedef struct Surveyor {
	Survey *survey;
	const char *local_domain;
	json_t *submitters; /* full names, by themselves */
	json_t *by_group;   /* the same, by what stands before the domain */
	json_t *parties;    /* indexes, by group, user and niceness */
	json_t *aliases;    /* a set */
	json_t *free;       /* by partitionable slot: [cpus, memory, disk] */
} Surveyor;

static void surveyor_clear(Surveyor *surveyor)
{
	json_decref(surveyor->submitters);
	json_decref(surveyor->by_group);
	json_decref(surveyor->parties);
	json_decref(surveyor->aliases);
	json_decref(surveyor->free);
}

static const char *keep(Survey *survey, const char *text)
{
	json_t *copy = allocated(json_string_nocheck(text));

	json_array_append_new(survey->texts, copy);
	return json_string_value(copy);
}

static void cut_domain(char *name)
{
	char *at = strrchr(name, '@');

	if (at)
		*at = '\0';
}

/* The names are the collector's, since the negotiator would take a priority for a wrong one too. */
static void take_submitter(void *context, char *const *cells)
{
	Surveyor *surveyor = context;
	AUTO_JSON json_t *name = allocated(json_string_nocheck(cells[0]));

	if (!strchr(cells[0], '@'))
		return;
	json_object_set_nocheck(surveyor->submitters, cells[0], name);
	cut_domain(cells[0]);
	json_object_set_nocheck(surveyor->by_group, cells[0], name);
	if (!surveyor->survey->schedd && query_number(cells[1]) > 0)
		surveyor->survey->schedd = keep(surveyor->survey, cells[2]);
}

static void note_alias(Surveyor *surveyor, const char *submitter, const char *party_key,
		       Party *party)
{
	AUTO_FREE char *key = string_format("%s %s", submitter, party_key);
	Survey *survey = surveyor->survey;

	if (!submitter[0] || json_object_get(surveyor->aliases, key))
		return;
	json_object_set_new_nocheck(surveyor->aliases, key, json_true());
	APPEND(survey->aliases, survey->alias_count, ((Alias){ keep(survey, submitter), party }));
}

/* Empty if the collector has yet to hear of it. */
static const char *submitter_of(const Surveyor *surveyor, const char *user,
				const char *accounting_group)
{
	return accounting_group[0] ? json_text_at(surveyor->by_group, accounting_group)
				   : json_text_at(surveyor->submitters, user);
}

/* As the agent would bill such a job, whose `accounting_group` has no domain. NULL if the owner's
 * name makes no sense. */
static Party *party_of(Surveyor *surveyor, const char *user, const char *accounting_group)
{
	Survey *survey = surveyor->survey;
	char name[NAME_SIZE];
	Party found = { 0 };
	Owner owner;

	if (owner_parse(user, surveyor->local_domain ? surveyor->local_domain : "", &owner,
			&(Error){ "" }) < 0)
		return NULL;
	owner_format(&owner, name);
	AUTO_FREE char *as_in_a_slot = string_format("%s@", accounting_group);
	found.group = resolve_accounting_group(survey->policy, as_in_a_slot, &found.nice);

	AUTO_FREE char *key = string_format("%zu %d %s", found.group->index, found.nice, name);
	if (!json_object_get(surveyor->parties, key)) {
		json_object_set_new_nocheck(surveyor->parties, key,
					    json_integer((json_int_t)survey->party_count));
		found.user = keep(survey, name);
		APPEND(survey->parties, survey->party_count, NEW(Party, 1));
		*survey->parties[survey->party_count - 1] = found;
	}

	Party *party = survey->parties[json_integer_value(json_object_get(surveyor->parties, key))];
	note_alias(surveyor, submitter_of(surveyor, user, accounting_group), key, party);
	return party;
}

enum {
	SLOT_NAME,
	SLOT_STATE,
	SLOT_CPUS,
	SLOT_MEMORY,
	SLOT_DISK,
	SLOT_DOMAIN,
	SLOT_USER,
	SLOT_GROUP,
	SLOT_CLAIMED,
	SLOT_JOB_START,
	SLOT_OBEYS,
	SLOT_COLUMN_COUNT,
};

static const char *const slot_columns[SLOT_COLUMN_COUNT + 1] = {
	[SLOT_NAME] = QUERY_TEXT("Name"),
	[SLOT_STATE] =
		"PartitionableSlot =?= true && State =!= \"Drained\" ? \"Divisible\" : State",
	[SLOT_CPUS] = QUERY_NUMBER("Cpus"),
	[SLOT_MEMORY] = QUERY_NUMBER("Memory"),
	[SLOT_DISK] = QUERY_NUMBER("Disk"),
	[SLOT_DOMAIN] = QUERY_TEXT("UidDomain"),
	[SLOT_USER] = QUERY_TEXT("RemoteUser"),
	[SLOT_GROUP] = QUERY_TEXT("AccountingGroup"),
	[SLOT_CLAIMED] = QUERY_NUMBER("EnteredCurrentState"),
	[SLOT_JOB_START] = QUERY_NUMBER("JobStart"),
	[SLOT_OBEYS] = QUERY_NUMBER("CgquotaReady"),
};

static void take_claim(Surveyor *surveyor, char *const *cells, Party *holder)
{
	Survey *survey = surveyor->survey;
	double job_start = query_number(cells[SLOT_JOB_START]);
	Claim claim = {
		.holder = holder,
		.slot = keep(survey, cells[SLOT_NAME]),
		.claimed = (uint64_t)fmin(query_number(cells[SLOT_CLAIMED]), 1e15),
		.cpus = query_number(cells[SLOT_CPUS]),
		.job_seconds = job_start > 0 ? fmax((double)time(NULL) - job_start, 0) : 0,
	};

	json_object_set_new_nocheck(survey->holders, claim.slot,
				    json_string_nocheck(cells[SLOT_USER]));
	APPEND(survey->claims, survey->claim_count, claim);
}

static void take_slot(void *context, char *const *cells)
{
	Surveyor *surveyor = context;
	Survey *survey = surveyor->survey;
	const char *state = cells[SLOT_STATE];
	double cpus = query_number(cells[SLOT_CPUS]);
	AUTO_JSON json_t *resources = json_pack("[fff]", cpus, query_number(cells[SLOT_MEMORY]),
						query_number(cells[SLOT_DISK]));

	if (text_equal(state, "Owner") || text_equal(state, "Drained"))
		return;
	if (!surveyor->local_domain)
		surveyor->local_domain = keep(survey, cells[SLOT_DOMAIN]);
	survey->pool_cores += cpus;
	if (text_equal(state, "Divisible"))
		json_object_set_nocheck(surveyor->free, cells[SLOT_NAME], resources);

	cut_domain(cells[SLOT_GROUP]);
	Party *holder = text_equal(state, "Claimed")
				? party_of(surveyor, cells[SLOT_USER], cells[SLOT_GROUP])
				: NULL;
	if (!holder)
		return;
	holder->held_cores += cpus;
	/* A node without cgquota would never hear of a release. */
	if (query_number(cells[SLOT_OBEYS]) > 0 && cells[SLOT_NAME][0] &&
	    strlen(cells[SLOT_NAME]) < NAME_SIZE) {
		take_claim(surveyor, cells, holder);
		json_object_set_nocheck(survey->room, cells[SLOT_NAME], resources);
	}
}

/* What slot1_3@host frees goes back to slot1@host, and joins what is free there. */
static void add_free_room(const Surveyor *surveyor)
{
	const char *slot;
	json_t *room;

	json_object_foreach (surveyor->survey->room, slot, room) {
		AUTO_FREE char *parent = string_format("%.*s%s", (int)strcspn(slot, "_@"), slot,
						       slot + strcspn(slot, "@"));
		const json_t *free = json_object_get(surveyor->free, parent);

		for (size_t i = 0; i < RESOURCE_COUNT; i++)
			json_real_set(json_array_get(room, i),
				      json_real_value(json_array_get(room, i)) +
					      json_real_value(json_array_get(free, i)));
	}
}

enum {
	IDLE_USER,
	IDLE_GROUP,
	IDLE_CPUS,
	IDLE_COUNT,
	IDLE_IDS
};

/* The schedd sums the jobs that agree on every attribute named here. It applies the constraint to
 * each sum again, so that needs JobStatus. */
static const char *const idle_columns[] = {
	[IDLE_USER] = QUERY_TEXT("User"),
	[IDLE_GROUP] = QUERY_TEXT("AccountingGroup"),
	[IDLE_CPUS] = QUERY_NUMBER("RequestCpus"),
	[IDLE_COUNT] = "JobCount",
	[IDLE_IDS] = "JobIds",
	QUERY_NUMBER("AutoClusterId"),
	QUERY_NUMBER("JobStatus"),
	QUERY_NUMBER("JobUniverse"),
	NULL,
};

/* Jobs of the scheduler, grid and local universes take no slot. */
#define WAITS_FOR_SLOT "JobStatus == 1 && !member(JobUniverse, { 7, 9, 12 })"

static void take_idle(void *context, char *const *cells)
{
	Surveyor *surveyor = context;
	Survey *survey = surveyor->survey;
	Party *waiter = party_of(surveyor, cells[IDLE_USER], cells[IDLE_GROUP]);
	char *after_cluster;
	long cluster = strtol(cells[IDLE_IDS], &after_cluster, 10);

	if (!waiter || *after_cluster != '.')
		return;
	/* Its priority cannot be set yet, so a claim let go for it might go to anyone. */
	if (!submitter_of(surveyor, cells[IDLE_USER], cells[IDLE_GROUP])[0]) {
		survey->has_newcomer = true;
		return;
	}

	AUTO_FREE char *user = classad_quote(cells[IDLE_USER]);
	AUTO_FREE char *sample = string_format("ClusterId == %ld && ProcId == %ld && User == %s",
					       cluster, strtol(after_cluster + 1, NULL, 10), user);
	Want want = {
		.waiter = waiter,
		.sample = keep(survey, sample),
		.cpus = fmin(fmax(ceil(query_number(cells[IDLE_CPUS])), 1), JOB_CPUS_MAX),
		.jobs = fmin(query_number(cells[IDLE_COUNT]), 1e9),
	};

	waiter->idle_cores += want.cpus * want.jobs;
	APPEND(survey->wants, survey->want_count, want);
}

int survey_take(const Policy *policy, Survey *survey, Error *error)
{
	__attribute__((cleanup(surveyor_clear))) Surveyor surveyor = {
		.survey = survey,
		.submitters = allocated(json_object()),
		.by_group = allocated(json_object()),
		.parties = allocated(json_object()),
		.aliases = allocated(json_object()),
		.free = allocated(json_object()),
	};

	*survey = (Survey){ policy, .room = json_object(), .holders = json_object(),
			    .texts = json_array() };
	int r = query_table((const char *[]){ CONDOR_TOOL("status"), "-submitters", NULL },
			    (const char *[]){ QUERY_TEXT("Name"), QUERY_NUMBER("IdleJobs"),
					      QUERY_TEXT("ScheddName"), NULL },
			    take_submitter, &surveyor, error);
	if (r < 0 || !survey->schedd)
		return r;

	r = query_table((const char *[]){ CONDOR_TOOL("status"), NULL }, slot_columns, take_slot,
			&surveyor, error);
	add_free_room(&surveyor);
	if (r < 0)
		return r;

	r = query_table((const char *[]){ CONDOR_TOOL("q"), "-global", "-allusers", "-group-by",
					  "-constraint", WAITS_FOR_SLOT, NULL },
			idle_columns, take_idle, &surveyor, error);
	/* One schedd that is down does not hold up the users of the others. */
	return survey->want_count > 0 ? 0 : r;
}

void survey_clear(Survey *survey)
{
	for (size_t i = 0; i < survey->party_count; i++)
		free(survey->parties[i]);
	free(survey->parties);
	free(survey->claims);
	free(survey->wants);
	free(survey->aliases);
	json_decref(survey->room);
	json_decref(survey->holders);
	json_decref(survey->texts);
}
