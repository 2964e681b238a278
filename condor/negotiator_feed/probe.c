#include "condor/negotiator_feed/probe.h"

#include <errno.h>
#include <stdio.h>

#include "common/text.h"
#include "condor/classad.h"
#include "condor/tool.h"
#include "os/file.h"

#define JOBS_TRIED_MAX 16
#define HOLDERS_MAX 64
#define SLOTS_MAX "2000"

/* So that neither a job which matches nothing, nor a user with many such, uses up every probe's
 * tries. */
#define HOPELESS_JOB_SECONDS 300
#define HOPELESS_USER_SECONDS 60
#define MISSES_MAX 2

void probe_clear(Probe *probe)
{
	const char *sample;
	json_t *until;
	void *next;

	json_object_foreach_safe (probe->hopeless, next, sample, until)
		if (json_integer_value(until) <= time(NULL))
			json_object_del(probe->hopeless, sample);
	json_decref(probe->matches);
}

static char *holders_constraint(const Survey *survey, Claim *const *candidates, size_t count)
{
	AUTO_JSON json_t *named = allocated(json_object());
	char *constraint = NULL;
	size_t size;

	FILE *text = allocated(open_memstream(&constraint, &size));
	fputs("State == \"Claimed\" && member(RemoteUser, { \"\"", text);
	for (size_t i = 0; i < count && json_object_size(named) < HOLDERS_MAX; i++) {
		const char *user = json_text_at(survey->holders, candidates[i]->slot);

		if (!json_object_get(named, user)) {
			AUTO_FREE char *quoted = classad_quote(user);
			fprintf(text, ", %s", quoted);
			json_object_set_new_nocheck(named, user, json_true());
		}
	}
	fputs(" })", text);
	fclose(text);
	return allocated(constraint);
}

/* The ads as they are, but each with the room that letting it go would make. */
static char *widen_slots(const Survey *survey, char *ads)
{
	const json_t *room = NULL;
	char *widened = NULL;
	size_t size;

	FILE *text = allocated(open_memstream(&widened, &size));
	for (char *line; (line = strsep(&ads, "\n"));) {
		const char *name = text_after_any_case(line, "Name = \"");

		if (name)
			room = json_object_getn(survey->room, name, strcspn(name, "\""));
		if (!line[0] && room)
			fprintf(text, "Cpus = %.0f\nMemory = %.0f\nDisk = %.0f\n",
				json_real_value(json_array_get(room, 0)),
				json_real_value(json_array_get(room, 1)),
				json_real_value(json_array_get(room, 2)));
		room = line[0] ? room : NULL;
		fprintf(text, "%s\n", line);
	}
	fclose(text);
	return allocated(widened);
}

static int save_slots(Probe *probe, const char *path, Claim *const *candidates, size_t count)
{
	AUTO_FREE char *constraint = holders_constraint(probe->survey, candidates, count);
	AUTO_FREE char *ads = NULL;

	int r = tool_run((const char *[]){ CONDOR_TOOL("status"), "-long", "-limit", SLOTS_MAX,
					   "-constraint", constraint, NULL },
			 &ads, &probe->error);
	if (r < 0)
		return r;

	AUTO_FREE char *widened = widen_slots(probe->survey, ads);
	return file_replace(path, widened, 0, &probe->error);
}

/* The rows are of a slot's name and type, and whether it takes the job and the job takes it. */
static void read_analysis(char *table, json_t *matches)
{
	for (char *line; (line = strsep(&table, "\n"));) {
		const char *cells[4];

		for (size_t i = 0; i < COUNT_OF(cells); i++)
			cells[i] = strtok_r(line, " ", &line);
		if (cells[3] && text_equal(cells[2], "1") && text_equal(cells[3], "1"))
			json_object_set_new_nocheck(matches, cells[0], json_true());
	}
}

static int find_matches(Probe *probe, const char *slots_path)
{
	AUTO_FREE char *job_path = string_format("%s/job.ad", probe->folder);
	AUTO_FREE char *output = NULL;

	int r = tool_run((const char *[]){ CONDOR_TOOL("q"), "-global", "-allusers", "-long",
					   "-constraint", probe->want->sample, NULL },
			 &output, &probe->error);
	/* It may have started since. And the tool fails if any schedd is down. */
	if (!output || !strstr(output, "\nRequirements = "))
		return r == -EPROTO ? 0 : r;

	/* Another schedd may have a job of the same number. */
	char *ad = text_strip(output), *end = strstr(ad, "\n\n");
	if (end)
		*end = '\0';
	r = file_replace(job_path, ad, 0, &probe->error);
	if (r < 0)
		return r;

	/* condor_status has -target for this, and ignores it. */
	AUTO_FREE char *table = NULL;
	r = tool_run((const char *[]){ CONDOR_TOOL("q"), "-analyze:summary", "-reverse", "-wide",
				       "-slotads", slots_path, "-jobads", job_path, NULL },
		     &table, &probe->error);
	read_analysis(table, probe->matches);
	return r;
}

static void give_up(const Probe *probe, const char *key, time_t seconds)
{
	json_object_set_new_nocheck(probe->hopeless, key, json_integer(time(NULL) + seconds));
}

static void try_want(Probe *probe, const Want *want, Claim *const *candidates, size_t count)
{
	AUTO_FREE char *slots_path = string_format("%s/slots.ads", probe->folder);

	if (!probe->want || probe->want->waiter != want->waiter)
		probe->misses = 0;
	probe->want = want;
	json_decref(probe->matches);
	probe->matches = allocated(json_object());
	if (probe->result < 0 || probe->jobs_tried == JOBS_TRIED_MAX ||
	    json_object_get(probe->hopeless, want->sample) ||
	    json_object_get(probe->hopeless, want->waiter->user))
		return;

	if (probe->jobs_tried++ == 0)
		probe->result = save_slots(probe, slots_path, candidates, count);
	if (probe->result >= 0)
		probe->result = find_matches(probe, slots_path);
	if (probe->result < 0 || json_object_size(probe->matches) > 0)
		return;

	give_up(probe, want->sample, HOPELESS_JOB_SECONDS);
	if (++probe->misses == MISSES_MAX)
		give_up(probe, want->waiter->user, HOPELESS_USER_SECONDS);
}

Fit probe_fit(void *context, const Want *want, const Claim *claim, Claim *const *candidates,
	      size_t candidate_count)
{
	Probe *probe = context;

	if (probe->want != want)
		try_want(probe, want, candidates, candidate_count);
	if (json_object_size(probe->matches) == 0)
		return FIT_NONE;
	return json_object_get(probe->matches, claim->slot) ? FIT_YES : FIT_NO;
}
