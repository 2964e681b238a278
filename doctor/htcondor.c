#include "doctor/htcondor.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>
#include <systemd/sd-journal.h>

#include "common/text.h"
#include "condor/knobs.h"
#include "condor/query.h"
#include "condor/starter/slot.h"
#include "condor/tool.h"
#include "doctor/hold_rules.h"
#include "os/file.h"
#include "os/process.h"
#include "policy/job/limits.h"

#define LINK_INTO_CONFIG(file) "ln -s " DATADIR "/" file " /etc/condor/config.d/ && "

#define VERSION_OF(major, minor) ((major)*1000UL + (minor))

/* A hold waits for the startd's next poll, and by default that is every five seconds. */
#define SLOW_POLL_USEC (30 * USEC_PER_SEC)

/* What the drop-in sets outright. */
static const struct {
	const char *knob;
	const char *value;
	bool is_list; /* that must have the value among its items */
	Grade grade;
	const char *harm;
} settings[] = {
	{ "STARTER", LIBEXECDIR "/cgquota-starter", false, GRADE_FAILED,
	  "jobs run outside the tree" },
	{ "BASE_CGROUP", "htcondor", false, GRADE_FAILED, "a job at its limit cannot be frozen" },
	{ "STARTD_CRON_JOBLIST", "CGQUOTA", true, GRADE_FAILED,
	  "the startd hears nothing from the agent" },
	{ "JOB_EXECUTION_TRANSFORM_NAMES", "CGQUOTA", true, GRADE_FAILED, "no job can start" },
};

static const char *const other_knobs[] = {
	"ALLOW_WRITE",
	"ALLOW_WRITE_STARTD",
	"CGQUOTA_CONFINABLE",
	"CGROUP_ALL_DAEMONS",
	"CONDOR_VERSION",
	"DAEMON_LIST",
	"DOCKER",
	"POLLING_INTERVAL",
	"STARTD_ADDRESS_FILE",
	"STARTD_CRON_NAME",
	"VM_TYPE",
};

static bool list_has(const char *list, const char *item)
{
	AUTO_FREE char *copy = string_copy(list);

	for (char *rest = copy, *word; (word = strtok_r(rest, KNOB_LIST_SEPARATORS, &rest));)
		if (strcasecmp(word, item) == 0)
			return true;
	return false;
}

int condor_setup_read(CondorSetup *setup, Error *error)
{
	json_t *knobs = setup->knobs = allocated(json_object());

	for (size_t i = 0; i < COUNT_OF(settings); i++)
		json_object_set_new(knobs, settings[i].knob, json_null());
	for (size_t i = 0; i < COUNT_OF(other_knobs); i++)
		json_object_set_new(knobs, other_knobs[i], json_null());

	int r = knobs_read("STARTD", knobs, error);
	setup->has_startd = list_has(json_text_at(knobs, "DAEMON_LIST"), "STARTD");
	setup->has_schedd = list_has(json_text_at(knobs, "DAEMON_LIST"), "SCHEDD");
	setup->has_negotiator = list_has(json_text_at(knobs, "DAEMON_LIST"), "NEGOTIATOR");
	setup->wired = json_text_at(knobs, "CGQUOTA_CONFINABLE")[0];
	return r;
}

void condor_setup_clear(CondorSetup *setup)
{
	json_decref(setup->knobs);
	*setup = (CondorSetup){ 0 };
}

/* A user's own pool is not the machine's. */
static void note_if_root(void *found, pid_t pid)
{
	*(bool *)found |= process_started_as_root(pid);
}

bool condor_is_running(void)
{
	bool found = false;

	process_each_named("condor_master", note_if_root, &found);
	return found;
}

static unsigned long read_version(const json_t *knobs)
{
	char *dot;
	unsigned long major = strtoul(json_text_at(knobs, "CONDOR_VERSION"), &dot, 10);

	return VERSION_OF(major, *dot ? strtoul(dot + 1, NULL, 10) : 0);
}

static void check_installation(Checkup *checkup, const json_t *knobs)
{
	static const char *const helpers[] = { LIBEXECDIR "/cgquota-starter",
					       LIBEXECDIR "/cgquota-startd-feed",
					       LIBEXECDIR "/cgquota-await-hold" };

	if (read_version(knobs) < VERSION_OF(23, 9))
		checkup_fail(checkup, "Upgrade HTCondor to 23.9 or later.",
			     "HTCondor %s makes its jobs' cgroups outside the tree.",
			     json_text_at(knobs, "CONDOR_VERSION"));
	if (access(CONDOR_PREFIX "/sbin/condor_starter", X_OK) < 0)
		checkup_fail(checkup, "Build cgquota with: make CONDOR_PREFIX=DIR",
			     "HTCondor's bin and sbin are not in " CONDOR_PREFIX ".");
	for (size_t i = 0; i < COUNT_OF(helpers); i++)
		if (access(helpers[i], X_OK) < 0)
			checkup_fail(checkup, "Install cgquota-htcondor again.",
				     "Cannot run %s: %s", helpers[i], strerror(errno));
}

static void report_setting(Checkup *checkup, Grade grade, const char *knob, const char *action,
			   const char *harm)
{
	KnobOrigin origin = knob_find_origin("STARTD", knob);
	bool read_once = strstr(knob, "_TRANSFORM_") || text_equal(knob, "STARTD_CRON_NAME");
	AUTO_FREE char *fix = string_format("%s, then: %s", action,
					    read_once ? RESTART_STARTD : "condor_reconfig");

	checkup_note(checkup, grade, fix, "With %s as set at %s, %s.", origin.name, origin.place,
		     harm);
}

#define REMOVE_IT "Remove that line"

static void check_settings(Checkup *checkup, const json_t *knobs)
{
	const char *confinable = json_text_at(knobs, "CGQUOTA_CONFINABLE");

	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		const char *knob = settings[i].knob, *value = json_text_at(knobs, knob);
		AUTO_FREE char *extend = string_format("Start its value with $(%s)", knob);

		if (!(settings[i].is_list ? list_has : text_equal)(value, settings[i].value))
			report_setting(checkup, settings[i].grade, knob,
				       settings[i].is_list ? extend : REMOVE_IT, settings[i].harm);
	}

	if (json_text_at(knobs, "STARTD_CRON_NAME")[0] &&
	    !list_has(json_text_at(knobs, "STARTD_CRON_NAME"), "STARTD_CRON"))
		report_setting(checkup, GRADE_FAILED, "STARTD_CRON_NAME", REMOVE_IT,
			       "the startd hears nothing from the agent");
	if (list_has(json_text_at(knobs, "CGROUP_ALL_DAEMONS"), "true"))
		report_setting(checkup, GRADE_FAILED, "CGROUP_ALL_DAEMONS", REMOVE_IT,
			       "HTCondor may move jobs out of the tree");
	if (json_text_at(knobs, "DOCKER")[0] && strstr(confinable, "WantDocker"))
		report_setting(checkup, GRADE_WARNING, "DOCKER", REMOVE_IT,
			       "a job that deceives START can run outside the tree");
	if (json_text_at(knobs, "VM_TYPE")[0] && strstr(confinable, "JobUniverse"))
		report_setting(checkup, GRADE_WARNING, "VM_TYPE", REMOVE_IT,
			       "a job that deceives START can run outside the tree");
}

static void check_polling(Checkup *checkup, const json_t *knobs)
{
	const char *text = json_text_at(knobs, "POLLING_INTERVAL");
	uint64_t seconds;

	/* HTCondor must work out a value such as 5 * $(MINUTE). */
	if (!text_to_count(text, 0, UINT32_MAX, &seconds)) {
		AUTO_JSON json_t *knob = allocated(json_object());

		json_object_set_new(knob, "POLLING_INTERVAL", json_string_nocheck(text));
		knobs_evaluate("STARTD", knob, &(Error){ "" });
		seconds = (uint64_t)fmin(fmax(json_number_at(knob, "POLLING_INTERVAL"), 0),
					 UINT32_MAX);
	}

	bool loses_hold = seconds * USEC_PER_SEC >= KILL_AFTER_USEC;
	if (seconds * USEC_PER_SEC > SLOW_POLL_USEC)
		report_setting(checkup, loses_hold ? GRADE_FAILED : GRADE_WARNING,
			       "POLLING_INTERVAL", "Set it to 5",
			       loses_hold ? "a job at its limit may be killed before it is held"
					  : "a hold comes late");
}

static void check_write_access(Checkup *checkup, const json_t *knobs)
{
	const char *knob =
		json_text_at(knobs, "ALLOW_WRITE_STARTD")[0] ? "ALLOW_WRITE_STARTD" : "ALLOW_WRITE";

	if (list_has(json_text_at(knobs, knob), "*") || list_has(json_text_at(knobs, knob), "*/*"))
		report_setting(checkup, GRADE_WARNING, knob,
			       "Set ALLOW_WRITE_STARTD = $(ALLOW_DAEMON)",
			       "any user can overwrite the slot ads and so escape a hold");
}

static void check_hooks(Checkup *checkup, const json_t *knobs, const json_t *changed)
{
	if (read_version(knobs) > VERSION_OF(24, 3))
		return;
	for (size_t i = 0; i < json_array_size(changed); i++) {
		const char *name = json_string_value(json_array_get(changed, i));

		if (strcasestr(name, "_HOOK_PREPARE_JOB"))
			report_setting(
				checkup, GRADE_WARNING, name,
				"Remove that line, or upgrade HTCondor to 25",
				"this HTCondor gives the hook's jobs no cgroup, and their clocks run on while they are suspended");
	}
}

static void note_if_unfed(void *unfed, char *const *cells)
{
	*(bool *)unfed |= !text_equal(cells[0], "true");
}

/* A startd reads its transforms only when it starts, and does not show which it has. What tells is
 * a starter's complaint since it wrote its address, if this user may read the journal. */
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

static void check_running_startd(Checkup *checkup, const json_t *knobs)
{
	const char *address_path = json_text_at(knobs, "STARTD_ADDRESS_FILE");
	AUTO_FREE char *address = NULL;
	bool unfed = false;
	Error error;

	if (!condor_is_running() || file_read_text(address_path, &address, &error) < 0) {
		checkup_skip(checkup, "systemctl start condor",
			     "The startd is not running, so only its configuration was checked.");
		return;
	}

	address[strcspn(address, "\n")] = '\0';
	int r = query_table((const char *[]){ CONDOR_TOOL("status"), "-direct", address, NULL },
			    (const char *[]){ "isBoolean(CgquotaReady)", NULL }, note_if_unfed,
			    &unfed, &error);
	if (r < 0)
		checkup_skip(
			checkup, "Give this user ALLOW_READ, or see the StartLog.",
			"The startd does not answer, so only its configuration was checked. %s",
			error.text);
	else if (unfed)
		checkup_fail(checkup, RESTART_STARTD ". If that does not help, see the StartLog.",
			     "The running startd has had no word from cgquota-startd-feed.");
	else if (lacks_transform(address_path))
		checkup_fail(
			checkup, RESTART_STARTD,
			"No job can start, since the startd is older than this 99-cgquota.conf.");
}

void check_startd(Checkup *checkup, const CondorSetup *setup)
{
	AUTO_JSON json_t *changed = NULL;
	Error error;

	checkup->topic = "startd";
	if (!setup->wired) {
		checkup_fail(checkup,
			     "Install cgquota-htcondor, or: " LINK_INTO_CONFIG("99-cgquota.conf")
				     RESTART_STARTD,
			     "HTCondor does not read 99-cgquota.conf, so its jobs have no limits.");
		return;
	}

	if (knobs_list_changed(&changed, &error) < 0)
		checkup_fail(checkup, "See: condor_config_val -summary", "%s", error.text);
	check_installation(checkup, setup->knobs);
	check_settings(checkup, setup->knobs);
	check_startd_expressions(checkup, changed);
	check_polling(checkup, setup->knobs);
	check_write_access(checkup, setup->knobs);
	check_hooks(checkup, setup->knobs, changed);
	check_running_startd(checkup, setup->knobs);
	checkup_pass(checkup, "HTCondor %s is wired, and nothing delays a hold.",
		     json_text_at(setup->knobs, "CONDOR_VERSION"));
}

void check_schedd(Checkup *checkup)
{
	checkup->topic = "schedd";
	check_release_rules(checkup);
	checkup_pass(checkup, "No rule releases a job that was held at its limit.");
}

void check_negotiator(Checkup *checkup, bool feed_is_up)
{
	AUTO_JSON json_t *knobs =
		allocated(json_pack("{sn sn}", "GROUP_SORT_EXPR", "CLASSAD_USER_MAPFILE_cgquota"));
	Error error;

	checkup->topic = "negotiator";
	int r = knobs_read("NEGOTIATOR", knobs, &error);
	bool wired = json_text_at(knobs, "CLASSAD_USER_MAPFILE_cgquota")[0];

	if (r < 0)
		checkup_fail(checkup, "See: condor_config_val -summary", "%s", error.text);
	else if (feed_is_up && !wired)
		checkup_warn(
			checkup, LINK_INTO_CONFIG("99-cgquota-negotiator.conf") "condor_reconfig",
			"The feed runs, but the negotiator does not read its order of groups.");
	else if (wired && !strstr(json_text_at(knobs, "GROUP_SORT_EXPR"), "\"cgquota\""))
		checkup_fail(checkup,
			     "Move it to a file that is read before 99-cgquota-negotiator.conf.",
			     "GROUP_SORT_EXPR at %s overrides cgquota's order of groups.",
			     knob_find_origin("NEGOTIATOR", "GROUP_SORT_EXPR").place);
	else if (wired && !feed_is_up)
		checkup_fail(checkup, "systemctl enable --now cgquota-negotiator-feed",
			     "The negotiator is wired to a feed that is not running.");
	checkup_pass(checkup, wired ? "It follows central's ranking."
				    : "It keeps its own order, as the feed is not set up.");
}
