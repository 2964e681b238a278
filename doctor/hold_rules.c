#include "doctor/hold_rules.h"

#include <ctype.h>

#include "common/text.h"
#include "condor/knobs.h"
#include "doctor/evaluate.h"

/* A slot whose job is to be held, on a node that takes no more. All else is undefined, so an
 * expression passes only if nothing of the site's can overrule cgquota's part. */
static const char slot_facts[] = "JobId = \"1.0\"\nJobStart = 1\n"
				 "CgquotaJobId = \"1.0\"\nCgquotaJobStart = 1\n"
				 "CgquotaHoldSubCode = 7101\nCgquotaHoldReason = \"limit\"\n"
				 "CgquotaAgentUp = true\nCgquotaReady = false\n";

/* That job, a long while after its first hold. */
static const char job_facts[] = "JobStatus = 5\nEnteredCurrentStatus = 1\n"
				"HoldReasonCode = 21\nHoldReasonSubCode = 7101\n"
				"NumHolds = 1\nNumJobStarts = 1\nJobRunCount = 1\n";

#define MEND_SYNTAX "Look for the mistake in: condor_config_val -summary"
#define VANILLA "_VANILLA"
#define WHEN_HELD "$(CGQUOTA_HOLD) || (...)"
#define UNLESS_HELD "!$(CGQUOTA_HOLD) && (...)"
#define LOSES_HOLD "so a job at its limit may be killed and count as completed"

typedef struct Rule {
	const char *knob;
	bool has_vanilla_form;
	Grade grade;
	const char *value; /* that it must have in that slot */
	const char *form;  /* that gives it that value */
	const char *harm;
} Rule;

static const Rule rules[] = {
	{ "START", false, GRADE_FAILED, "false",
	  "MY.CgquotaReady =?= true && MY.CgquotaAccess.Allowed =!= false && $(CGQUOTA_CONFINABLE) && !$(CGQUOTA_RELEASED) && (...)",
	  "so the node takes jobs that it cannot run" },
	{ "PREEMPT", true, GRADE_FAILED, "true", WHEN_HELD, LOSES_HOLD },
	{ "WANT_HOLD", false, GRADE_FAILED, "true", WHEN_HELD,
	  "so a job at its limit may run again in place of being held" },
	{ "WANT_SUSPEND", true, GRADE_FAILED, "false", UNLESS_HELD, LOSES_HOLD },
	/* Only -1 ends the endless retirement of a peaceful shutdown. */
	{ "MAXJOBRETIREMENTTIME", false, GRADE_FAILED, "-1", "ifThenElse($(CGQUOTA_HOLD), -1, ...)",
	  LOSES_HOLD },
	{ "WANT_VACATE", true, GRADE_WARNING, "false", UNLESS_HELD, "so a hold may come late" },
	{ "KILL", true, GRADE_WARNING, "true", WHEN_HELD, "so a held job may keep its slot" },
	{ "WANT_HOLD_REASON", false, GRADE_WARNING, "\"limit\"",
	  "ifThenElse($(CGQUOTA_TOLD), MY.CgquotaHoldReason, ...)",
	  "so a held job does not say why" },
	{ "WANT_HOLD_SUBCODE", false, GRADE_WARNING, "7101",
	  "ifThenElse($(CGQUOTA_TOLD), MY.CgquotaHoldSubCode, ...)",
	  "so a held job has the wrong subcode" },
};

/* For a knob's own name, or its _VANILLA form, or either after SLOT_TYPE_<n>_. */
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

/* The knobs that some rule is for, in capitals and without the name of a daemon. */
static json_t *list_ruled_knobs(const json_t *changed)
{
	json_t *knobs = allocated(json_object());

	for (size_t i = 0; i < COUNT_OF(rules); i++)
		json_object_set_new(knobs, rules[i].knob, json_null());
	for (size_t i = 0; i < json_array_size(changed); i++) {
		AUTO_FREE char *name = string_copy(json_string_value(json_array_get(changed, i)));
		const char *dot = strrchr(name, '.'), *bare = dot ? dot + 1 : name;

		for (char *letter = name; *letter; letter++)
			*letter = (char)toupper((unsigned char)*letter);
		if (find_rule(bare))
			json_object_set_new(knobs, bare, json_null());
	}
	return knobs;
}

static char *claim_about(const char *name)
{
	return string_format("%s == %s", name, find_rule(name)->value);
}

/* A form that is not set leaves the plain knob to decide. */
static bool decides(const char *name, const json_t *value)
{
	return json_string_length(value) > 0 || text_equal(name, find_rule(name)->knob);
}

/* The drop-in wraps no knob that names a slot type or a daemon, wherever it is set. */
static char *find_fix(const Rule *rule, const char *written_name)
{
	if (strcasestr(written_name, "SLOT_TYPE_"))
		return string_format("Write it as: %s = %s", written_name, rule->form);
	return string_format("Move it%s to a file that is read before 99-cgquota.conf.",
			     strchr(written_name, '.') ? ", without its prefix," : "");
}

static void report(Checkup *checkup, const char *name)
{
	const Rule *rule = find_rule(name);
	KnobOrigin origin = knob_find_origin("STARTD", name);
	AUTO_FREE char *fix = find_fix(rule, origin.name);

	checkup_note(checkup, rule->grade, fix, "%s at %s overrides cgquota's, %s.", origin.name,
		     origin.place, rule->harm);
}

void check_startd_expressions(Checkup *checkup, const json_t *changed)
{
	AUTO_JSON json_t *knobs = list_ruled_knobs(changed);
	AUTO_JSON json_t *claims = allocated(json_object());
	const json_t *value;
	const char *name;
	Error error;

	int r = knobs_read("STARTD", knobs, &error);
	json_object_foreach (knobs, name, value) {
		AUTO_FREE char *claim = claim_about(name);
		if (decides(name, value))
			json_object_set_new(claims, claim, json_null());
	}
	if (r >= 0)
		r = trial_run(slot_facts, knobs, claims, &error);
	if (r < 0) {
		checkup_fail(checkup, MEND_SYNTAX, "Cannot try the startd's expressions. %s",
			     error.text);
		return;
	}

	json_object_foreach (knobs, name, value) {
		AUTO_FREE char *claim = claim_about(name);
		if (json_is_false(json_object_get(claims, claim)))
			report(checkup, name);
	}
}

#define RELEASE "SYSTEM_PERIODIC_RELEASE"

/* The plain rule, and one for each name in the list. */
static int read_release_rules(json_t *knobs, Error *error)
{
	AUTO_JSON json_t *list = allocated(json_pack("{sn}", RELEASE "_NAMES"));

	int r = knobs_read("SCHEDD", list, error);
	if (r < 0)
		return r;

	AUTO_FREE char *names = string_copy(json_text_at(list, RELEASE "_NAMES"));
	json_object_set_new(knobs, RELEASE, json_null());
	for (char *rest = names, *word; (word = strtok_r(rest, KNOB_LIST_SEPARATORS, &rest));) {
		AUTO_FREE char *name = string_format(RELEASE "_%s", word);
		json_object_set_new(knobs, name, json_null());
	}
	return knobs_read("SCHEDD", knobs, error);
}

void check_release_rules(Checkup *checkup)
{
	AUTO_JSON json_t *knobs = allocated(json_object());
	AUTO_JSON json_t *releases = allocated(json_object());
	const json_t *value;
	const char *name;
	Error error;

	int r = read_release_rules(knobs, &error);
	/* A rule that names the subcode means to release such a job. */
	json_object_foreach (knobs, name, value)
		if (json_string_length(value) > 0 && !strstr(json_string_value(value), "7101"))
			json_object_set_new(releases, name, json_null());
	if (r >= 0 && json_object_size(releases) > 0)
		r = trial_run(job_facts, knobs, releases, &error);
	if (r < 0)
		checkup_fail(checkup, MEND_SYNTAX, "Cannot try the schedd's release rules. %s",
			     error.text);

	json_object_foreach (releases, name, value)
		if (json_is_true(value))
			checkup_warn(
				checkup,
				"Add to it: && !(HoldReasonCode == 21 && HoldReasonSubCode >= 7101 && HoldReasonSubCode <= 7104)",
				"%s at %s releases a job that was held at its limit, which then runs again.",
				name, knob_find_origin("SCHEDD", name).place);
}
