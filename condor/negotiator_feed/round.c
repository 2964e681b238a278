#include "condor/negotiator_feed/round.h"

#include "common/log.h"
#include "condor/negotiator_feed/matcher.h"
#include "condor/negotiator_feed/priorities.h"
#include "condor/negotiator_feed/rank_map.h"
#include "condor/tool.h"
#include "protocol/wire.h"

#define MAP_VALID_SECONDS 600

static UserStanding *read_charges(const Policy *policy, const json_t *rows)
{
	UserStanding *charges = NEW(UserStanding, json_array_size(rows));

	for (size_t i = 0; i < json_array_size(rows); i++) {
		const char *group = NO_GROUP;

		charges[i] = (UserStanding){ .user = "", .factor = 1 };
		json_unpack(json_array_get(rows, i), "[ssFF]", &group, &charges[i].user,
			    &charges[i].charge, &charges[i].factor);
		charges[i].group = policy_find_deepest(policy, group);
	}
	return charges;
}

/* Sets `ordered` in the claims that the last round chose. Returns true if any of those has ended.
 */
static bool find_ordered_claims(const RoundState *state, const PoolState *pool)
{
	AUTO_MAP Map claimed_at = { 0 };
	size_t remaining = 0;

	for (size_t i = 0; i < json_array_size(state->releases); i++) {
		const json_t *release = json_array_get(state->releases, i);

		*MAP_ENSURE(&claimed_at, json_text_at(release, "slot"), uint64_t) =
			json_count_at(release, "claimed");
	}
	for (Claim *claim = pool->claims; claim < pool->claims + pool->claim_count; claim++) {
		const uint64_t *claimed = map_find(&claimed_at, claim->slot);

		claim->ordered = claimed && *claimed == claim->claimed;
		remaining += claim->ordered;
	}
	return remaining < json_array_size(state->releases);
}

static int choose_releases(RoundState *state, PoolState *pool, json_t *releases, Error *error)
{
	__attribute__((cleanup(matcher_clear)))
	Matcher matcher = { pool, state->folder, .skip_until = &state->skip_until };
	AUTO_FREE char *ignored = NULL;

	/* A released slot is idle until the next negotiation cycle. A failure here only delays
	 * that. */
	if (find_ordered_claims(state, pool) && pool->schedd)
		tool_run((const char *[]){ CONDOR_TOOL("reschedule"), "-name", pool->schedd, NULL },
			 &ignored, error);

	release_choose(pool->claims, pool->claim_count, pool->idle_jobs, pool->idle_count,
		       matcher_fit, &matcher);
	for (const Claim *claim = pool->claims; claim < pool->claims + pool->claim_count; claim++) {
		if (!claim->release || json_array_size(releases) == RELEASES_MAX)
			continue;
		json_array_append_new(releases, json_pack("{ss sI}", "slot", claim->slot, "claimed",
							  (json_int_t)claim->claimed));
		if (!claim->ordered)
			log_info("Asking %s to let the claim of %s in %s go when its job ends",
				 claim->slot, claim->holder->user, claim->holder->group->name);
	}
	*error = matcher.error;
	return matcher.result;
}

/* A claim that is released before the priorities are right would only go back to its holder. */
static int steer_users(RoundState *state, PoolState *pool, json_t *releases, Error *error)
{
	size_t count;
	AUTO_FREE Priority *priorities = priorities_compute(pool->names, pool->name_count, &count);

	int r = priorities_apply(priorities, count, error);
	return r < 0 ? r : choose_releases(state, pool, releases, error);
}

int round_run(RoundState *state, const Policy *policy, const json_t *rows, json_t *releases,
	      Error *error)
{
	AUTO_FREE char *map_path = string_format("%s/rank.map", state->folder);
	__attribute__((cleanup(pool_state_clear))) PoolState pool = { 0 };
	AUTO_FREE UserStanding *charges = read_charges(policy, rows);

	int read_result = pool_state_read(policy, &pool, error);
	AUTO_FREE size_t *places =
		targets_assign(policy, pool.pool_cores, charges, json_array_size(rows),
			       pool.consumers, read_result < 0 ? 0 : pool.consumer_count);

	state->has_unknown_submitter = pool.has_unknown_submitter;
	int r = rank_map_write(map_path, policy, places, time(NULL) + MAP_VALID_SECONDS, error);
	if (r >= 0)
		r = read_result;
	return r < 0 ? r : steer_users(state, &pool, releases, error);
}
