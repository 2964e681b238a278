#include "condor/negotiator_feed/steering.h"

#include "common/log.h"
#include "condor/negotiator_feed/priorities.h"
#include "condor/negotiator_feed/probe.h"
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

/* Marks the claims that were ordered last time, and returns how many have gone since. */
static size_t recall_orders(const Steering *steering, const Survey *survey)
{
	AUTO_JSON json_t *orders = allocated(json_object());
	size_t gone = json_array_size(steering->releases);

	for (size_t i = 0; i < json_array_size(steering->releases); i++) {
		json_t *release = json_array_get(steering->releases, i);
		json_object_set(orders, json_text_at(release, "slot"), release);
	}
	for (Claim *claim = survey->claims; claim < survey->claims + survey->claim_count; claim++) {
		const json_t *order = json_object_get(orders, claim->slot);

		claim->ordered =
			order && json_number_at(order, "claimed") == (double)claim->claimed;
		gone -= claim->ordered;
	}
	return gone;
}

static int choose_releases(Steering *steering, Survey *survey, json_t *releases, Error *error)
{
	__attribute__((cleanup(probe_clear)))
	Probe probe = { survey, steering->folder, .hopeless = steering->hopeless };
	AUTO_FREE char *ignored = NULL;

	/* A slot that was let go is idle until the next cycle, which a failure here only delays. */
	if (recall_orders(steering, survey) > 0 && survey->schedd)
		tool_run((const char *[]){ CONDOR_TOOL("reschedule"), "-name", survey->schedd,
					   NULL },
			 &ignored, error);

	release_choose(survey->claims, survey->claim_count, survey->wants, survey->want_count,
		       probe_fit, &probe);
	for (const Claim *claim = survey->claims; claim < survey->claims + survey->claim_count;
	     claim++) {
		if (!claim->release || json_array_size(releases) == RELEASES_MAX)
			continue;
		json_array_append_new(releases, json_pack("{ss sI}", "slot", claim->slot, "claimed",
							  (json_int_t)claim->claimed));
		if (!claim->ordered)
			log_info("Asking %s to let the claim of %s in %s go when its job ends",
				 claim->slot, claim->holder->user, claim->holder->group->name);
	}
	*error = probe.error;
	return probe.result;
}

/* A claim that is let go before the priorities are right would only go back to its holder. */
static int steer_users(Steering *steering, Survey *survey, json_t *releases, Error *error)
{
	size_t count;
	AUTO_FREE Priority *priorities =
		priorities_work_out(survey->aliases, survey->alias_count, &count);

	int r = priorities_apply(priorities, count, error);
	return r < 0 ? r : choose_releases(steering, survey, releases, error);
}

int steering_round(Steering *steering, const Policy *policy, const json_t *rows, json_t *releases,
		   Error *error)
{
	AUTO_FREE char *map_path = string_format("%s/rank.map", steering->folder);
	__attribute__((cleanup(survey_clear))) Survey survey = { 0 };
	AUTO_FREE UserStanding *charges = read_charges(policy, rows);

	int surveyed = survey_take(policy, &survey, error);
	AUTO_FREE size_t *places =
		steer_parties(policy, survey.pool_cores, charges, json_array_size(rows),
			      survey.parties, surveyed < 0 ? 0 : survey.party_count);

	steering->has_newcomer = survey.has_newcomer;
	int r = rank_map_write(map_path, policy, places, time(NULL) + MAP_VALID_SECONDS, error);
	if (r >= 0)
		r = surveyed;
	return r < 0 ? r : steer_users(steering, &survey, releases, error);
}
