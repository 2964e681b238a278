/* cgquota-doctor: what `cgquota doctor` runs. It changes nothing, and needs no daemon. */
#include <errno.h>
#include <stdio.h>

#include "common/log.h"
#include "common/text.h"
#include "display/json.h"
#include "display/terminal.h"
#include "doctor/bpf.h"
#include "doctor/cgroups.h"
#include "doctor/checks.h"
#include "os/options.h"

#define GRADE_WIDTH 11
#define TOPIC_WIDTH 14

static void check_condor(Checkup *checkup, const Machine *machine)
{
	const CondorSetup *setup = &machine->setup;

	checkup->topic = "htcondor";
	if (machine->setup_error.text[0])
		checkup_note(checkup, geteuid() == 0 ? GRADE_FAILED : GRADE_UNCHECKED,
			     geteuid() == 0 ? "Have this work: condor_config_val -summary"
					    : RUN_AS_ROOT,
			     "%s", machine->setup_error.text);
	else if (machine->is_node && !setup->has_startd)
		checkup_pass(checkup,
			     "No startd is in use here, so jobs come only from: cgquota run");

	if (machine->is_node && setup->has_startd)
		check_startd(checkup, setup);
	if (setup->has_schedd)
		check_schedd(checkup);
	if (setup->has_negotiator)
		check_negotiator(checkup, machine->feed.active);
	if (unit_is_wanted(&machine->feed)) {
		checkup->topic = "feed";
		check_unit(checkup, &machine->feed);
		checkup_pass(checkup, "%s is up.", machine->feed.name);
	}
}

static void check_network(Checkup *checkup, const Machine *machine)
{
	AUTO(site_free) Site *site = NULL;
	Error error;

	int r = site_load(NULL, &site, &error);
	if (r < 0) {
		checkup->topic = "central";
		checkup_fail_to_load(checkup, r, "Mend the file.", error.text);
		return;
	}
	check_certificates(checkup, machine, site);
	check_central(checkup, machine, site);
}

/* A cause comes before what follows from it. */
static void check_machine(Checkup *checkup, Machine *machine)
{
	Error error;

	if (machine_read(machine, &error) < 0) {
		checkup->topic = "systemd";
		checkup_fail(checkup, "Boot with systemd, and start dbus.", "%s", error.text);
		return;
	}

	if (machine->is_node) {
		check_cgroups(checkup);
		check_bpf(checkup, machine->status);
	}
	check_policy(checkup, machine);
	if (machine->is_node)
		check_agent(checkup, machine);
	check_condor(checkup, machine);
	check_network(checkup, machine);
}

static void print_as_json(const Checkup *checkup, const Machine *machine)
{
	json_t *checks = allocated(json_array());

	for (const Finding *found = checkup->findings; found < checkup->findings + checkup->count;
	     found++)
		json_array_append_new(checks,
				      json_pack("{ss ss ss ss?}", "topic", found->topic, "result",
						grade_names[found->grade], "message",
						found->message, "fix", found->fix));

	AUTO_JSON json_t *view = allocated(json_pack(
		"{sb sb sb so}", "healthy", checkup_count(checkup, GRADE_FAILED) == 0, "node",
		machine->is_node, "central", machine->is_central, "checks", checks));
	print_json(view);
}

/* Not as a table: that would cut the texts, and a fix must be whole to be pasted. */
static void print_as_text(const Checkup *checkup)
{
	static const Style styles[GRADE_COUNT] = { STYLE_GOOD, STYLE_FAINT, STYLE_WARNING,
						   STYLE_BAD };
	Terminal terminal = terminal_describe();
	size_t failures = checkup_count(checkup, GRADE_FAILED);
	size_t warnings = checkup_count(checkup, GRADE_WARNING);

	for (const Finding *found = checkup->findings; found < checkup->findings + checkup->count;
	     found++) {
		const char *grade = grade_names[found->grade];

		terminal_print(&terminal, stdout, styles[found->grade], grade);
		printf("%*s%-*s%s\n", GRADE_WIDTH - (int)strlen(grade), "", TOPIC_WIDTH,
		       found->topic, found->message);
		if (found->fix)
			printf("%*sFix: %s\n", GRADE_WIDTH + TOPIC_WIDTH, "", found->fix);
	}
	printf("\n%zu failure%s, %zu warning%s, %zu unchecked.\n", failures, plural_s(failures),
	       warnings, plural_s(warnings), checkup_count(checkup, GRADE_UNCHECKED));
}

int main(int argc, char **argv)
{
	__attribute__((cleanup(checkup_clear))) Checkup checkup = { 0 };
	__attribute__((cleanup(machine_clear))) Machine machine = { 0 };
	bool json = false;

	options_parse(&(Usage){ "cgquota-doctor",
				.summary = "Check this machine's set-up, and say how to mend it.",
				.example = "sudo cgquota doctor",
				.options = (const Option[]){ JSON_OPTION(&json), { 0 } } },
		      argc, argv);

	check_machine(&checkup, &machine);
	if (json)
		print_as_json(&checkup, &machine);
	else
		print_as_text(&checkup);

	if (fflush(stdout) != 0) {
		log_errno(-errno, "Cannot write the output");
		return EXIT_FAILURE;
	}
	return checkup_count(&checkup, GRADE_FAILED) > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
