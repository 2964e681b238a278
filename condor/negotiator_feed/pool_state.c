#include "condor/negotiator_feed/pool_state.h"

#include <math.h>
#include <time.h>

#include "common/text.h"
#include "condor/classad.h"
#include "condor/query.h"
#include "condor/tool.h"
#include "policy/job/admission.h"

typedef struct Reader {
	PoolState *pool;
	const char *local_domain;
	Map submitters; /* a set of full names, as in "A.alice@pool" */
	Map by_group;   /* the same names, by what stands before the domain */
	Map names_seen; /* a set of the pairs in PoolState.names */
	Map unclaimed;  /* the Resources of each partitionable slot */
} Reader;

static void reader_clear(Reader *reader)
{
	map_clear(&reader->submitters);
	map_clear(&reader->by_group);
	map_clear(&reader->names_seen);
	map_clear(&reader->unclaimed);
}

/* Returns a copy that lasts as long as the PoolState. */
static const char *intern(PoolState *pool, const char *text)
{
	return map_key_of(map_ensure(&pool->texts, text, 0));
}

static void cut_domain(char *name)
{
	char *at = strrchr(name, '@');

	if (at)
		*at = '\0';
}

/* Submitters' names come from the collector, since the negotiator would silently accept a priority
 * for a name that was put together wrongly. */
static void read_submitter(void *context, char *const *cells)
{
	Reader *reader = context;
	const char *name = intern(reader->pool, cells[0]);

	if (!strchr(name, '@'))
		return;
	*MAP_ENSURE(&reader->submitters, name, const char *) = name;
	cut_domain(cells[0]);
	*MAP_ENSURE(&reader->by_group, cells[0], const char *) = name;
	if (!reader->pool->schedd && query_number(cells[1]) > 0)
		reader->pool->schedd = intern(reader->pool, cells[2]);
}

/* Returns NULL if the collector has not yet heard of the submitter. */
static const char *submitter_of(const Reader *reader, const char *user,
				const char *accounting_group)
{
	const char *const *name = accounting_group[0]
					  ? map_find(&reader->by_group, accounting_group)
					  : map_find(&reader->submitters, user);

	return name ? *name : NULL;
}

/* Finds the user and group that the agent would bill for such a job. `accounting_group` has no
 * domain. Returns NULL if the owner's name is not valid. */
static Consumer *consumer_of(Reader *reader, const char *user, const char *accounting_group)
{
	PoolState *pool = reader->pool;
	char name[NAME_SIZE];
	Owner owner;
	bool nice;

	if (owner_parse(user, reader->local_domain ? reader->local_domain : "", &owner,
			&(Error){ "" }) < 0)
		return NULL;
	owner_format(&owner, name);
	AUTO_FREE char *as_in_a_slot = string_format("%s@", accounting_group);
	const Group *group = resolve_accounting_group(pool->policy, as_in_a_slot, &nice);

	AUTO_FREE char *key = string_format("%zu %d %s", group->index, nice, name);
	Consumer *consumer = MAP_ENSURE(&pool->consumers_by_key, key, Consumer);
	if (!consumer->group) {
		*consumer = (Consumer){ group, intern(pool, name), .nice = nice };
		APPEND(pool->consumers, pool->consumer_count, consumer);
	}

	const char *submitter = submitter_of(reader, user, accounting_group);
	AUTO_FREE char *pair = submitter ? string_format("%s %s", submitter, key) : NULL;
	if (pair && map_add_key(&reader->names_seen, pair))
		APPEND(pool->names, pool->name_count, ((SubmitterName){ submitter, consumer }));
	return consumer;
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
	SLOT_HAS_CGQUOTA,
	SLOT_COLUMN_COUNT,
};

static const char *const slot_columns[SLOT_COLUMN_COUNT + 1] = {
	[SLOT_NAME] = QUERY_TEXT("Name"),
	[SLOT_STATE] =
		"PartitionableSlot =?= true && State =!= \"Drained\" ? \"Partitionable\" : State",
	[SLOT_CPUS] = QUERY_NUMBER("Cpus"),
	[SLOT_MEMORY] = QUERY_NUMBER("Memory"),
	[SLOT_DISK] = QUERY_NUMBER("Disk"),
	[SLOT_DOMAIN] = QUERY_TEXT("UidDomain"),
	[SLOT_USER] = QUERY_TEXT("RemoteUser"),
	[SLOT_GROUP] = QUERY_TEXT("AccountingGroup"),
	[SLOT_CLAIMED] = QUERY_NUMBER("EnteredCurrentState"),
	[SLOT_JOB_START] = QUERY_NUMBER("JobStart"),
	[SLOT_HAS_CGQUOTA] = QUERY_NUMBER("CgquotaReady"),
};

static void add_claim(PoolState *pool, char *const *cells, Consumer *holder, Resources resources)
{
	double job_start = query_number(cells[SLOT_JOB_START]);
	ClaimedSlot *slot = MAP_ENSURE(&pool->claimed_slots, cells[SLOT_NAME], ClaimedSlot);
	Claim claim = {
		.holder = holder,
		.slot = map_key_of(slot),
		.claimed = (uint64_t)fmin(query_number(cells[SLOT_CLAIMED]), 1e15),
		.cpus = resources.cpus,
		.job_seconds = job_start > 0 ? fmax((double)time(NULL) - job_start, 0) : 0,
	};

	*slot = (ClaimedSlot){ intern(pool, cells[SLOT_USER]), resources };
	APPEND(pool->claims, pool->claim_count, claim);
}

static void read_slot(void *context, char *const *cells)
{
	Reader *reader = context;
	PoolState *pool = reader->pool;
	const char *state = cells[SLOT_STATE];
	const Resources resources = { query_number(cells[SLOT_CPUS]),
				      query_number(cells[SLOT_MEMORY]),
				      query_number(cells[SLOT_DISK]) };

	if (text_equal(state, "Owner") || text_equal(state, "Drained"))
		return;
	if (!reader->local_domain)
		reader->local_domain = intern(pool, cells[SLOT_DOMAIN]);
	pool->pool_cores += resources.cpus;
	if (text_equal(state, "Partitionable"))
		*MAP_ENSURE(&reader->unclaimed, cells[SLOT_NAME], Resources) = resources;

	cut_domain(cells[SLOT_GROUP]);
	Consumer *holder = text_equal(state, "Claimed")
				   ? consumer_of(reader, cells[SLOT_USER], cells[SLOT_GROUP])
				   : NULL;
	if (!holder)
		return;
	holder->held_cores += resources.cpus;
	/* A node without cgquota would never hear of a release. */
	if (query_number(cells[SLOT_HAS_CGQUOTA]) > 0 && cells[SLOT_NAME][0] &&
	    strlen(cells[SLOT_NAME]) < NAME_SIZE)
		add_claim(pool, cells, holder, resources);
}

/* What slot1_3@host frees goes back to slot1@host, and joins what is free there. */
static void add_unclaimed_resources(const Reader *reader)
{
	MAP_FOREACH (&reader->pool->claimed_slots, ClaimedSlot, slot) {
		const char *name = map_key_of(slot);
		AUTO_FREE char *parent = string_format("%.*s%s", (int)strcspn(name, "_@"), name,
						       name + strcspn(name, "@"));
		const Resources *unclaimed = map_find(&reader->unclaimed, parent);

		if (unclaimed) {
			slot->if_released.cpus += unclaimed->cpus;
			slot->if_released.memory += unclaimed->memory;
			slot->if_released.disk += unclaimed->disk;
		}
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

static void read_idle(void *context, char *const *cells)
{
	Reader *reader = context;
	PoolState *pool = reader->pool;
	Consumer *owner = consumer_of(reader, cells[IDLE_USER], cells[IDLE_GROUP]);
	char *after_cluster;
	long cluster = strtol(cells[IDLE_IDS], &after_cluster, 10);

	if (!owner || *after_cluster != '.')
		return;
	/* Its priority cannot be set yet, so a claim released for it might go to anyone. */
	if (!submitter_of(reader, cells[IDLE_USER], cells[IDLE_GROUP])) {
		pool->has_unknown_submitter = true;
		return;
	}

	AUTO_FREE char *user = classad_quote(cells[IDLE_USER]);
	AUTO_FREE char *sample = string_format("ClusterId == %ld && ProcId == %ld && User == %s",
					       cluster, strtol(after_cluster + 1, NULL, 10), user);
	IdleJobs idle = {
		.owner = owner,
		.sample = intern(pool, sample),
		.cpus = fmin(fmax(ceil(query_number(cells[IDLE_CPUS])), 1), JOB_CPUS_MAX),
		.count = fmin(query_number(cells[IDLE_COUNT]), 1e9),
	};

	owner->idle_cores += idle.cpus * idle.count;
	APPEND(pool->idle_jobs, pool->idle_count, idle);
}

int pool_state_read(const Policy *policy, PoolState *pool, Error *error)
{
	__attribute__((cleanup(reader_clear))) Reader reader = { .pool = pool };

	*pool = (PoolState){ .policy = policy };
	int r = query_table((const char *[]){ CONDOR_TOOL("status"), "-submitters", NULL },
			    (const char *[]){ QUERY_TEXT("Name"), QUERY_NUMBER("IdleJobs"),
					      QUERY_TEXT("ScheddName"), NULL },
			    read_submitter, &reader, error);
	if (r < 0 || !pool->schedd)
		return r;

	r = query_table((const char *[]){ CONDOR_TOOL("status"), NULL }, slot_columns, read_slot,
			&reader, error);
	add_unclaimed_resources(&reader);
	if (r < 0)
		return r;

	r = query_table((const char *[]){ CONDOR_TOOL("q"), "-global", "-allusers", "-group-by",
					  "-constraint", WAITS_FOR_SLOT, NULL },
			idle_columns, read_idle, &reader, error);
	/* One schedd that is down does not hold up the users of the others. */
	return pool->idle_count > 0 ? 0 : r;
}

void pool_state_clear(PoolState *pool)
{
	free(pool->consumers);
	free(pool->claims);
	free(pool->idle_jobs);
	free(pool->names);
	map_clear(&pool->claimed_slots);
	map_clear(&pool->consumers_by_key);
	map_clear(&pool->texts);
}
