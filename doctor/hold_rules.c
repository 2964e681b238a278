/* Checks that the site's expressions do not block, delay or undo cgquota's holds. */
#include <ctype.h>
#include <errno.h>

#include "common/map.h"
#include "common/text.h"
#include "condor/knobs.h"
#include "condor/query.h"
#include "condor/tool.h"
#include "doctor/checks.h"

/* A slot whose job must be held, on a node that accepts no more jobs. Every other attribute is
 * undefined, so an expression passes only if the site's part cannot override cgquota's part. */
static const char slot_ad[] = "JobId = \"1.0\"\nJobStart = 1\n"
			      "CgquotaJobId = \"1.0\"\nCgquotaJobStart = 1\n"
			      "CgquotaHoldSubCode = 7101\nCgquotaHoldReason = \"limit\"\n"
			      "CgquotaAgentUp = true\nCgquotaReady = false\n";

/* The same job, a long time after its first hold. */
static const char job_ad[] = "JobStatus = 5\nEnteredCurrentStatus = 1\n"
			     "HoldReasonCode = 21\nHoldReasonSubCode = 7101\n"
			     "NumHolds = 1\nNumJobStarts = 1\nJobRunCount = 1\n";

#define FIX_SYNTAX "Look for the mistake in: condor_config_val -summary"
#define VANILLA "_VANILLA"
#define WHEN_HELD "$(CGQUOTA_HOLD) || (...)"
#define UNLESS_HELD "!$(CGQUOTA_HOLD) && (...)"
#define LOSES_HOLD "so a job at its limit may be killed and count as completed"

typedef struct Rule {
	const char *knob;
	bool has_vanilla_form;
	Severity severity;
	const char *value;  /* what the knob must evaluate to in slot_ad */
	const char *advice; /* how to write the knob so that it does */
	const char *effect; /* of any other value */
} Rule;

static const Rule rules[] = {
	{ "START", false, SEVERITY_FAILED, "false",
	  "MY.CgquotaReady =?= true && MY.CgquotaAccess.Allowed =!= false && $(CGQUOTA_CONFINABLE) && !$(CGQUOTA_RELEASED) && (...)",
	  "so the node takes jobs that it cannot run" },
	{ "PREEMPT", true, SEVERITY_FAILED, "true", WHEN_HELD, LOSES_HOLD },
	{ "WANT_HOLD", false, SEVERITY_FAILED, "true", WHEN_HELD,
	  "so a job at its limit may run again instead of being held" },
	{ "WANT_SUSPEND", true, SEVERITY_FAILED, "false", UNLESS_HELD, LOSES_HOLD },
	/* Only -1 ends the endless retirement of a peaceful shutdown. */
	{ "MAXJOBRETIREMENTTIME", false, SEVERITY_FAILED, "-1",
	  "ifThenElse($(CGQUOTA_HOLD), -1, ...)", LOSES_HOLD },
	{ "WANT_VACATE", true, SEVERITY_WARNING, "false", UNLESS_HELD, "so a hold may come late" },
	{ "KILL", true, SEVERITY_WARNING, "true", WHEN_HELD, "so a held job may keep its slot" },
	{ "WANT_HOLD_REASON", false, SEVERITY_WARNING, "\"limit\"",
	  "ifThenElse($(CGQUOTA_TOLD), MY.CgquotaHoldReason, ...)",
	  "so a held job does not say why" },
	{ "WANT_HOLD_SUBCODE", false, SEVERITY_WARNING, "7101",
	  "ifThenElse($(CGQUOTA_TOLD), MY.CgquotaHoldSubCode, ...)",
	  "so a held job has the wrong subcode" },
};

typedef struct Condition {
	const char *value; /* what the knob must equal; NULL if the knob itself must be true */
	bool is_true;      /* the result */
} Condition;

/* A query can have only a few columns, so all results share one column, with a digit for each. */
static char *build_column(const Map *conditions)
{
	TextStream stream;
	FILE *out = text_stream_open(&stream);

	fputs("strcat(\"\"", out);
	MAP_FOREACH (conditions, const Condition, condition)
		fprintf(out, ", (%s%s%s) =?= true ? 1 : 0", map_key_of(condition),
			condition->value ? " == " : "", condition->value ? condition->value : "");
	fputs(")", out);
	return text_stream_close(&stream);
}

static void copy_digits(void *context, char *const *cells)
{
	char **digits = context;

	free(*digits);
	*digits = string_copy(cells[0]);
}

static int write_ad(int fd, const char *attributes, const Map *knobs)
{
	int written = dprintf(fd, "MyType = \"Machine\"\nName = \"slot1\"\n%s", attributes);
	MAP_FOREACH (knobs, const Knob, knob) {
		AUTO_FREE char *line = string_copy(knob->text);

		for (char *newline = line; (newline = strchr(newline, '\n'));)
			*newline = ' ';
		if (written >= 0 && line[0])
			written = dprintf(fd, "%s = %s\n", map_key_of(knob), line);
	}
	return written < 0 ? -errno : 0;
}

/* Has HTCondor evaluate `conditions`, which maps the name of a knob to a Condition, in a made-up
 * ClassAd. The ad has the lines of `attributes`, and each of the `knobs` that is set. */
static int evaluate_conditions(const char *attributes, const Map *knobs, Map *conditions,
			       Error *error)
{
	char path[] = P_tmpdir "/cgquota-doctor.XXXXXX";
	AUTO_CLOSE int fd = mkstemp(path);
	AUTO_FREE char *column = build_column(conditions), *digits = NULL;

	if (fd < 0)
		return fail_errno(error, -errno, "Cannot create %s", path);

	int r = write_ad(fd, attributes, knobs);
	r = r < 0 ? fail_errno(error, r, "Cannot write %s", path)
		  : query_table((const char *[]){ CONDOR_TOOL("status"), "-ads", path, NULL },
				(const char *[]){ column, NULL }, copy_digits, &digits, error);
	unlink(path);
	if (r < 0)
		return r;
	if (!digits || strlen(digits) != map_count(conditions))
		return fail(error, -EPROTO, "condor_status cannot parse one of the expressions.");

	const char *digit = digits;
	MAP_FOREACH (conditions, Condition, condition)
		condition->is_true = *digit++ == '1';
	return 0;
}

/* `name` may have the prefix SLOT_TYPE_<n>_, the suffix _VANILLA, or both. */
static const Rule *find_rule(const char *name)
{
	const char *type = text_after_any_case(name, "SLOT_TYPE_");

	if (type && isdigit((unsigned char)*type))
		name = text_after_any_case(type + strspn(type, "0123456789"), "_");
	for (const Rule *rule = rules; name && rule < rules + COUNT_OF(rules); rule++) {
		const char *rest = text_after_any_case(name, rule->knob);

		if (rest && (!*rest || (rule->has_vanilla_form && strcasecmp(rest, VANILLA) == 0)))
			return rule;
	}
	return NULL;
}

/* Lists the knobs that have a rule, in upper case and without a prefix such as "STARTD.". */
static Map list_checked_knobs(const json_t *changed)
{
	Map knobs = { 0 };

	for (size_t i = 0; i < COUNT_OF(rules); i++)
		knobs_add(&knobs, rules[i].knob);
	for (size_t i = 0; i < json_array_size(changed); i++) {
		AUTO_FREE char *name = string_copy(json_string_value(json_array_get(changed, i)));
		const char *dot = strrchr(name, '.'), *bare = dot ? dot + 1 : name;

		for (char *letter = name; *letter; letter++)
			*letter = (char)toupper((unsigned char)*letter);
		if (find_rule(bare))
			knobs_add(&knobs, bare);
	}
	return knobs;
}

static void report_override(Findings *findings, const char *name)
{
	const Rule *rule = find_rule(name);
	KnobOrigin origin = knob_find_origin("STARTD", name);
	AUTO_FREE char *fix = NULL;

	/* 99-cgquota.conf does not extend a knob that has the prefix of a slot type or a daemon. */
	if (strcasestr(origin.name, "SLOT_TYPE_"))
		fix = string_format("Write it as: %s = %s", origin.name, rule->advice);
	else
		fix = string_format("Move it%s to a file that is read before 99-cgquota.conf.",
				    strchr(origin.name, '.') ? ", without its prefix," : "");
	findings_add(findings, rule->severity, fix, "%s at %s overrides cgquota's, %s.",
		     origin.name, origin.place, rule->effect);
}

void check_hold_rules(Findings *findings, const json_t *changed)
{
	AUTO_KNOBS Map knobs = list_checked_knobs(changed);
	AUTO_MAP Map conditions = { 0 };
	Error error;

	int r = knobs_read("STARTD", &knobs, &error);
	MAP_FOREACH (&knobs, const Knob, knob) {
		const char *name = map_key_of(knob);
		const Rule *rule = find_rule(name);

		/* If a _VANILLA or SLOT_TYPE_ form is not set, the plain knob applies instead. */
		if (knob->text[0] || text_equal(name, rule->knob))
			MAP_ENSURE(&conditions, name, Condition)->value = rule->value;
	}
	if (r >= 0)
		r = evaluate_conditions(slot_ad, &knobs, &conditions, &error);
	if (r < 0) {
		findings_fail(findings, FIX_SYNTAX, "Cannot try the startd's expressions. %s",
			      error.text);
		return;
	}

	MAP_FOREACH (&conditions, const Condition, condition)
		if (!condition->is_true)
			report_override(findings, map_key_of(condition));
}

#define RELEASE "SYSTEM_PERIODIC_RELEASE"

/* Reads SYSTEM_PERIODIC_RELEASE, and the rule for each name in SYSTEM_PERIODIC_RELEASE_NAMES. */
static int read_release_rules(Map *knobs, Error *error)
{
	AUTO_KNOBS Map list = KNOBS(RELEASE "_NAMES");

	int r = knobs_read("SCHEDD", &list, error);
	if (r < 0)
		return r;

	AUTO_FREE char *names = string_copy(knob_text(&list, RELEASE "_NAMES"));
	knobs_add(knobs, RELEASE);
	for (char *rest = names, *word; (word = strtok_r(rest, KNOB_LIST_SEPARATORS, &rest));) {
		AUTO_FREE char *name = string_format(RELEASE "_%s", word);
		knobs_add(knobs, name);
	}
	return knobs_read("SCHEDD", knobs, error);
}

void check_release_rules(Findings *findings)
{
	AUTO_KNOBS Map knobs = { 0 };
	AUTO_MAP Map releases = { 0 };
	Error error;

	findings->topic = "schedd";
	int r = read_release_rules(&knobs, &error);
	/* If a rule names the subcode, the admin wants it to release such jobs. */
	MAP_FOREACH (&knobs, const Knob, knob)
		if (knob->text[0] && !strstr(knob->text, "7101"))
			MAP_ENSURE(&releases, map_key_of(knob), Condition);
	if (r >= 0 && map_count(&releases) > 0)
		r = evaluate_conditions(job_ad, &knobs, &releases, &error);
	if (r < 0)
		findings_fail(findings, FIX_SYNTAX, "Cannot try the schedd's release rules. %s",
			      error.text);

	MAP_FOREACH (&releases, const Condition, release)
		if (release->is_true)
			findings_warn(
				findings,
				"Add to it: && !(HoldReasonCode == 21 && HoldReasonSubCode >= 7101 && HoldReasonSubCode <= 7104)",
				"%s at %s releases a job that was held at its limit, which then runs again.",
				map_key_of(release),
				knob_find_origin("SCHEDD", map_key_of(release)).place);
	findings_pass(findings, "No rule releases a job that was held at its limit.");
}
