#include "condor/negotiator_feed/matcher.h"

#include <errno.h>
#include <time.h>

#include "common/text.h"
#include "condor/classad.h"
#include "condor/tool.h"
#include "os/file.h"

#define JOBS_TRIED_MAX 16
#define HOLDERS_MAX 64
#define SLOTS_MAX 2000

/* A job that matches nothing is skipped for a while, and so is a user with several such jobs.
 * Otherwise they would use up the tries of every round. */
#define SKIP_JOB_SECONDS 300
#define SKIP_USER_SECONDS 60
#define MISSES_MAX 2

void matcher_clear(Matcher *matcher)
{
	MAP_FOREACH (matcher->skip_until, time_t, until)
		if (*until <= time(NULL))
			map_remove(matcher->skip_until, until);
	map_clear(&matcher->holders);
	map_clear(&matcher->slots);
	map_clear(&matcher->matches);
}

static const char *remote_user_of(const Matcher *matcher, const Claim *claim)
{
	const ClaimedSlot *slot = map_find(&matcher->pool->claimed_slots, claim->slot);

	return slot->remote_user;
}

static char *holders_constraint(Matcher *matcher, Claim *const *candidates, size_t count)
{
	TextStream stream;
	FILE *out = text_stream_open(&stream);

	fputs("State == \"Claimed\" && member(RemoteUser, { \"\"", out);
	for (size_t i = 0; i < count && map_count(&matcher->holders) < HOLDERS_MAX; i++) {
		const char *user = remote_user_of(matcher, candidates[i]);

		if (map_add_key(&matcher->holders, user)) {
			AUTO_FREE char *quoted = classad_quote(user);
			fprintf(out, ", %s", quoted);
		}
	}
	fputs(" })", out);
	return text_stream_close(&stream);
}

/* Returns the ads as they would be after a release. Each gets the resources that it would then
 * have, and loses the release order, which makes START false between two jobs. */
static char *as_if_released(Matcher *matcher, char *ads)
{
	const ClaimedSlot *slot = NULL;
	TextStream stream;
	FILE *out = text_stream_open(&stream);

	for (char *line; (line = strsep(&ads, "\n"));) {
		const char *quoted = text_after_any_case(line, "Name = \"");

		if (quoted) {
			AUTO_FREE char *name = allocated(strndup(quoted, strcspn(quoted, "\"")));

			map_add_key(&matcher->slots, name);
			slot = map_find(&matcher->pool->claimed_slots, name);
		}
		if (!line[0] && slot)
			fprintf(out,
				"Cpus = %.0f\nMemory = %.0f\nDisk = %.0f\nCgquotaReleases = \"\"\n",
				slot->if_released.cpus, slot->if_released.memory,
				slot->if_released.disk);
		slot = line[0] ? slot : NULL;
		fprintf(out, "%s\n", line);
	}
	return text_stream_close(&stream);
}

static int save_slots(Matcher *matcher, const char *path, Claim *const *candidates, size_t count)
{
	AUTO_FREE char *constraint = holders_constraint(matcher, candidates, count);
	AUTO_FREE char *limit = string_format("%d", SLOTS_MAX);
	AUTO_FREE char *ads = NULL;

	int r = tool_run((const char *[]){ CONDOR_TOOL("status"), "-long", "-limit", limit,
					   "-constraint", constraint, NULL },
			 &ads, &matcher->error);
	if (r < 0)
		return r;

	AUTO_FREE char *released = as_if_released(matcher, ads);
	return file_replace(path, released, 0, &matcher->error);
}

/* A row has the slot's name, its type, whether it accepts the job and whether the job accepts it.
 */
static void read_analysis(char *table, Map *matches)
{
	for (char *line; (line = strsep(&table, "\n"));) {
		const char *cells[4];

		for (size_t i = 0; i < COUNT_OF(cells); i++)
			cells[i] = strtok_r(line, " ", &line);
		if (cells[3] && text_equal(cells[2], "1") && text_equal(cells[3], "1"))
			map_add_key(matches, cells[0]);
	}
}

static int find_matches(Matcher *matcher, const char *slots_path)
{
	AUTO_FREE char *job_path = string_format("%s/job.ad", matcher->folder);
	AUTO_FREE char *output = NULL;

	int r = tool_run((const char *[]){ CONDOR_TOOL("q"), "-global", "-allusers", "-long",
					   "-constraint", matcher->idle->sample, NULL },
			 &output, &matcher->error);
	/* The job may have left the queue since. The tool also fails if any one schedd is down. */
	if (!output || !strstr(output, "\nRequirements = "))
		return r == -EPROTO ? 0 : r;

	/* Another schedd may have a job of the same number. */
	char *ad = text_strip(output), *end = strstr(ad, "\n\n");
	if (end)
		*end = '\0';
	r = file_replace(job_path, ad, 0, &matcher->error);
	if (r < 0)
		return r;

	/* condor_status has -target for this, and ignores it. */
	AUTO_FREE char *table = NULL;
	r = tool_run((const char *[]){ CONDOR_TOOL("q"), "-analyze:summary", "-reverse", "-wide",
				       "-slotads", slots_path, "-jobads", job_path, NULL },
		     &table, &matcher->error);
	read_analysis(table, &matcher->matches);
	return r;
}

static void skip(const Matcher *matcher, const char *key, time_t seconds)
{
	*MAP_ENSURE(matcher->skip_until, key, time_t) = time(NULL) + seconds;
}

static void match_idle_jobs(Matcher *matcher, const IdleJobs *idle, Claim *const *candidates,
			    size_t count)
{
	AUTO_FREE char *slots_path = string_format("%s/slots.ads", matcher->folder);

	if (!matcher->idle || matcher->idle->owner != idle->owner)
		matcher->misses = 0;
	matcher->idle = idle;
	map_clear(&matcher->matches);
	if (matcher->result < 0 || matcher->jobs_tried == JOBS_TRIED_MAX ||
	    map_find(matcher->skip_until, idle->sample) ||
	    map_find(matcher->skip_until, idle->owner->user))
		return;

	if (matcher->jobs_tried++ == 0)
		matcher->result = save_slots(matcher, slots_path, candidates, count);
	if (matcher->result >= 0)
		matcher->result = find_matches(matcher, slots_path);
	if (matcher->result < 0 || map_count(&matcher->matches) > 0)
		return;

	skip(matcher, idle->sample, SKIP_JOB_SECONDS);
	if (++matcher->misses == MISSES_MAX)
		skip(matcher, idle->owner->user, SKIP_USER_SECONDS);
}

/* The slots' ads are read some seconds after the list of claims. If the ads were cut off at their
 * limit, a missing ad proves little, but a claim whose release was ordered has probably ended. */
static bool claim_has_ended(const Matcher *matcher, const Claim *claim)
{
	return !map_find(&matcher->slots, claim->slot) &&
	       map_find(&matcher->holders, remote_user_of(matcher, claim)) &&
	       (map_count(&matcher->slots) < SLOTS_MAX || claim->ordered);
}

Fit matcher_fit(void *context, const IdleJobs *idle, const Claim *claim, Claim *const *candidates,
		size_t candidate_count)
{
	Matcher *matcher = context;

	if (matcher->idle != idle)
		match_idle_jobs(matcher, idle, candidates, candidate_count);
	if (map_count(&matcher->matches) == 0)
		return FIT_NONE;

	/* A claim that has ended counts as released. Otherwise its holder would lose one more. */
	return map_find(&matcher->matches, claim->slot) || claim_has_ended(matcher, claim) ? FIT_YES
											   : FIT_NO;
}
