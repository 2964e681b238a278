/* Checks that the startd runs its jobs through cgquota, and that no setting delays a hold. */
#include <errno.h>
#include <math.h>
#include <sys/stat.h>
#include <systemd/sd-journal.h>

#include "common/text.h"
#include "condor/knobs.h"
#include "condor/query.h"
#include "condor/starter/slot.h"
#include "condor/tool.h"
#include "doctor/checks.h"
#include "os/file.h"
#include "policy/job/limits.h"

/* A hold waits for the startd's next poll. By default the startd polls every five seconds. */
#define SLOW_POLL_USEC (30 * USEC_PER_SEC)

/* The knobs that must keep the value that 99-cgquota.conf gives them. */
static const struct {
	const char *knob;
	const char *value;
	bool is_list;       /* then the value must be one of its items */
	const char *effect; /* of any other value */
} settings[] = {
	{ "STARTER", LIBEXECDIR "/cgquota-starter", false, "jobs run outside the tree" },
	{ "BASE_CGROUP", "htcondor", false, "a job at its limit cannot be frozen" },
	{ "STARTD_CRON_JOBLIST", "CGQUOTA", true, "the startd hears nothing from the agent" },
	{ "JOB_EXECUTION_TRANSFORM_NAMES", "CGQUOTA", true, "no job can start" },
};

static const char *const other_knobs[] = {
	"ALLOW_WRITE",        "ALLOW_WRITE_STARTD",
	"CGQUOTA_CONFINABLE", "CGROUP_ALL_DAEMONS",
	"CONDOR_VERSION",     "DOCKER",
	"POLLING_INTERVAL",   "STARTD_ADDRESS_FILE",
	"STARTD_CRON_NAME",   "VM_TYPE",
};

static int read_knobs(Map *knobs, Error *error)
{
	for (size_t i = 0; i < COUNT_OF(settings); i++)
		knobs_add(knobs, settings[i].knob);
	for (size_t i = 0; i < COUNT_OF(other_knobs); i++)
		knobs_add(knobs, other_knobs[i]);
	return knobs_read("STARTD", knobs, error);
}

static void check_installation(Findings *findings, const Map *knobs)
{
	static const char *const helpers[] = { LIBEXECDIR "/cgquota-starter",
					       LIBEXECDIR "/cgquota-startd-feed",
					       LIBEXECDIR "/cgquota-await-hold" };
	const char *version = knob_text(knobs, "CONDOR_VERSION");

	if (strverscmp(version, "23.9") < 0)
		findings_fail(findings, "Upgrade HTCondor to 23.9 or later.",
			      "HTCondor %s creates its jobs' cgroups outside the tree.", version);
	if (access(CONDOR_PREFIX "/sbin/condor_starter", X_OK) < 0)
		findings_fail(findings, "Build cgquota with: make CONDOR_PREFIX=DIR",
			      "HTCondor's bin and sbin are not in " CONDOR_PREFIX ".");
	for (size_t i = 0; i < COUNT_OF(helpers); i++)
		if (access(helpers[i], X_OK) < 0)
			findings_fail(findings, "Install cgquota-htcondor again.",
				      "Cannot run %s: %s", helpers[i], strerror(errno));
}

static void report_setting(Findings *findings, Severity severity, const char *knob,
			   const char *action, const char *effect)
{
	KnobOrigin origin = knob_find_origin("STARTD", knob);
	bool needs_restart = strstr(knob, "_TRANSFORM_") || text_equal(knob, "STARTD_CRON_NAME");
	AUTO_FREE char *fix = string_format("%s, then: %s", action,
					    needs_restart ? RESTART_STARTD : "condor_reconfig");

	findings_add(findings, severity, fix, "With %s as set at %s, %s.", origin.name,
		     origin.place, effect);
}

#define FIX_REMOVE "Remove that line"

static void check_settings(Findings *findings, const Map *knobs)
{
	const char *confinable = knob_text(knobs, "CGQUOTA_CONFINABLE");

	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		const char *knob = settings[i].knob, *value = knob_text(knobs, knob);
		AUTO_FREE char *extend = string_format("Start its value with $(%s)", knob);

		if (!(settings[i].is_list ? knob_list_has : text_equal)(value, settings[i].value))
			report_setting(findings, SEVERITY_FAILED, knob,
				       settings[i].is_list ? extend : FIX_REMOVE,
				       settings[i].effect);
	}

	if (knob_text(knobs, "STARTD_CRON_NAME")[0] &&
	    !knob_list_has(knob_text(knobs, "STARTD_CRON_NAME"), "STARTD_CRON"))
		report_setting(findings, SEVERITY_FAILED, "STARTD_CRON_NAME", FIX_REMOVE,
			       "the startd hears nothing from the agent");
	if (knob_list_has(knob_text(knobs, "CGROUP_ALL_DAEMONS"), "true"))
		report_setting(findings, SEVERITY_FAILED, "CGROUP_ALL_DAEMONS", FIX_REMOVE,
			       "HTCondor may move jobs out of the tree");
	if (knob_text(knobs, "DOCKER")[0] && strstr(confinable, "WantDocker"))
		report_setting(findings, SEVERITY_WARNING, "DOCKER", FIX_REMOVE,
			       "a job that gets past START can run outside the tree");
	if (knob_text(knobs, "VM_TYPE")[0] && strstr(confinable, "JobUniverse"))
		report_setting(findings, SEVERITY_WARNING, "VM_TYPE", FIX_REMOVE,
			       "a job that gets past START can run outside the tree");
}

static void check_polling(Findings *findings, const Map *knobs)
{
	const char *text = knob_text(knobs, "POLLING_INTERVAL");
	uint64_t seconds;

	/* HTCondor must evaluate a value such as 5 * $(MINUTE). */
	if (!text_to_count(text, 0, UINT32_MAX, &seconds)) {
		AUTO_KNOBS Map polling = KNOBS("POLLING_INTERVAL");

		knobs_read("STARTD", &polling, &(Error){ "" });
		knobs_evaluate("STARTD", &polling, &(Error){ "" });
		seconds = (uint64_t)fmin(fmax(knob_number(&polling, "POLLING_INTERVAL", 0), 0),
					 UINT32_MAX);
	}

	bool loses_hold = seconds * USEC_PER_SEC >= KILL_AFTER_USEC;
	if (seconds * USEC_PER_SEC > SLOW_POLL_USEC)
		report_setting(findings, loses_hold ? SEVERITY_FAILED : SEVERITY_WARNING,
			       "POLLING_INTERVAL", "Set it to 5",
			       loses_hold ? "a job at its limit may be killed before it is held"
					  : "a job at its limit is held late");
}

static void check_write_access(Findings *findings, const Map *knobs)
{
	const char *knob =
		knob_text(knobs, "ALLOW_WRITE_STARTD")[0] ? "ALLOW_WRITE_STARTD" : "ALLOW_WRITE";

	if (knob_list_has(knob_text(knobs, knob), "*") ||
	    knob_list_has(knob_text(knobs, knob), "*/*"))
		report_setting(findings, SEVERITY_WARNING, knob,
			       "Set ALLOW_WRITE_STARTD = $(ALLOW_DAEMON)",
			       "any user can overwrite the slot ads and so escape a hold");
}

static void check_hooks(Findings *findings, const Map *knobs, const json_t *changed)
{
	if (strverscmp(knob_text(knobs, "CONDOR_VERSION"), "24.4") >= 0)
		return;
	for (size_t i = 0; i < json_array_size(changed); i++) {
		const char *name = json_string_value(json_array_get(changed, i));

		if (strcasestr(name, "_HOOK_PREPARE_JOB"))
			report_setting(
				findings, SEVERITY_WARNING, name,
				"Remove that line, or upgrade HTCondor to 25",
				"this version of HTCondor gives the hook's jobs no cgroup, so time in which they are suspended counts as runtime");
	}
}

static void on_slot(void *lacks_feed, char *const *cells)
{
	*(bool *)lacks_feed |= !text_equal(cells[0], "true");
}

/* A startd reads its transforms only when it starts, and does not show which ones it has. So this
 * looks in the journal for an error of the starter that is newer than the startd's address file. */
static bool lacks_transform(const char *address_path)
{
	AUTO(sd_journal_close) sd_journal *journal = NULL;
	const void *message;
	struct stat address;
	uint64_t usec;
	size_t size;

	return stat(address_path, &address) == 0 &&
	       sd_journal_open(&journal, SD_JOURNAL_LOCAL_ONLY | SD_JOURNAL_SYSTEM) >= 0 &&
	       sd_journal_add_match(journal, "SYSLOG_IDENTIFIER=condor_starter", 0) >= 0 &&
	       sd_journal_add_match(journal, "_UID=0", 0) >= 0 &&
	       sd_journal_seek_tail(journal) >= 0 && sd_journal_previous(journal) > 0 &&
	       sd_journal_get_realtime_usec(journal, &usec) >= 0 &&
	       usec / USEC_PER_SEC > (uint64_t)address.st_mtime &&
	       sd_journal_get_data(journal, "MESSAGE", &message, &size) >= 0 &&
	       memmem(message, size, RESTART_STARTD, strlen(RESTART_STARTD));
}

static void check_running_startd(Findings *findings, const Map *knobs, bool condor_is_running)
{
	const char *address_path = knob_text(knobs, "STARTD_ADDRESS_FILE");
	AUTO_FREE char *address = NULL;
	bool lacks_feed = false;
	Error error;

	if (!condor_is_running || file_read_text(address_path, &address, &error) < 0) {
		findings_skip(findings, "systemctl start condor",
			      "The startd is not running, so only its configuration was checked.");
		return;
	}

	address[strcspn(address, "\n")] = '\0';
	int r = query_table((const char *[]){ CONDOR_TOOL("status"), "-direct", address, NULL },
			    (const char *[]){ "isBoolean(CgquotaReady)", NULL }, on_slot,
			    &lacks_feed, &error);
	if (r < 0)
		findings_skip(
			findings, "Give this user ALLOW_READ, or see the StartLog.",
			"The startd does not answer, so only its configuration was checked. %s",
			error.text);
	else if (lacks_feed)
		findings_fail(findings, RESTART_STARTD ". If that does not help, see the StartLog.",
			      "The running startd has had no word from cgquota-startd-feed.");
	else if (lacks_transform(address_path))
		findings_fail(
			findings, RESTART_STARTD,
			"No job can start, because the startd is older than 99-cgquota.conf and has not loaded its job transform.");
}

void check_startd(Findings *findings, const Machine *machine)
{
	AUTO_KNOBS Map knobs = { 0 };
	AUTO_JSON json_t *changed = NULL;
	Error error;

	findings->topic = "startd";
	if (!machine->setup.reads_drop_in) {
		findings_fail(
			findings,
			"Install cgquota-htcondor, or: " LINK_INTO_CONFIG("99-cgquota.conf")
				RESTART_STARTD,
			"HTCondor does not read 99-cgquota.conf, so its jobs have no limits.");
		return;
	}

	if (read_knobs(&knobs, &error) < 0) {
		findings_fail(findings, "See: condor_config_val -summary", "%s", error.text);
		return;
	}
	if (knobs_list_changed(&changed, &error) < 0)
		findings_fail(findings, "See: condor_config_val -summary", "%s", error.text);
	check_installation(findings, &knobs);
	check_settings(findings, &knobs);
	check_hold_rules(findings, changed);
	check_polling(findings, &knobs);
	check_write_access(findings, &knobs);
	check_hooks(findings, &knobs, changed);
	check_running_startd(findings, &knobs, machine->setup.is_running);
	findings_pass(findings, "HTCondor %s is set up for cgquota, and nothing delays a hold.",
		      knob_text(&knobs, "CONDOR_VERSION"));
}
