/* cgquota-doctor, which `cgquota doctor` runs. It changes nothing, and needs no daemon. */
#include <errno.h>
#include <stdio.h>

#include "common/log.h"
#include "common/text.h"
#include "display/json.h"
#include "display/table.h"
#include "doctor/checks.h"
#include "os/options.h"

#define RESULT_WIDTH 11
#define TOPIC_WIDTH 14

static void check_network(Findings *findings, const Machine *machine)
{
	AUTO(site_free) Site *site = NULL;
	Error error;

	int r = site_load(NULL, &site, &error);
	if (r < 0) {
		findings->topic = "central";
		findings_fail_to_load(findings, r, "Mend the file, then run cgquota doctor again.",
				      error.text);
		return;
	}
	check_certificates(findings, machine, site);
	check_central(findings, machine, site);
}

/* The order is such that a cause is listed before its effects. */
static void check_machine(Findings *findings, Machine *machine)
{
	Error error;

	if (machine_read(machine, &error) < 0) {
		findings->topic = "systemd";
		findings_fail(findings,
			      "Make sure that the machine runs systemd, then: systemctl start dbus",
			      "%s", error.text);
		return;
	}

	if (machine->is_node) {
		check_cgroups(findings);
		check_bpf(findings, machine->status);
	}
	check_policy(findings, machine);
	if (machine->is_node)
		check_agent(findings, machine);
	check_htcondor(findings, machine);
	check_network(findings, machine);
}

/* A table would shorten the texts, and an admin must be able to paste a whole fix. */
static void print_as_text(const Findings *findings)
{
	Terminal terminal = terminal_describe();
	size_t failures = findings->counts[SEVERITY_FAILED];
	size_t warnings = findings->counts[SEVERITY_WARNING];
	const json_t *row;
	size_t i;

	json_array_foreach (findings->rows, i, row) {
		const char *result = json_text_at(row, "result"), *fix = json_text_at(row, "fix");

		terminal_print(&terminal, stdout, style_of_state(result), result);
		printf("%*s%-*s%s\n", RESULT_WIDTH - (int)strlen(result), "", TOPIC_WIDTH,
		       json_text_at(row, "topic"), json_text_at(row, "message"));
		if (fix[0])
			printf("%*sFix: %s\n", RESULT_WIDTH + TOPIC_WIDTH, "", fix);
	}
	printf("\n%zu failure%s, %zu warning%s, %zu unchecked.\n", failures, plural_s(failures),
	       warnings, plural_s(warnings), findings->counts[SEVERITY_UNCHECKED]);
}

int main(int argc, char **argv)
{
	Findings findings = { .rows = allocated(json_array()) };
	Machine machine = { 0 };
	bool json = false;

	options_parse(&(Usage){ "cgquota-doctor",
				.summary = "Check this machine's setup, and say how to fix it.",
				.example = "sudo cgquota doctor",
				.options = (const Option[]){ JSON_OPTION(&json), { 0 } } },
		      argc, argv);

	check_machine(&findings, &machine);
	json_decref(machine.status);

	bool healthy = findings.counts[SEVERITY_FAILED] == 0;
	AUTO_JSON json_t *view =
		allocated(json_pack("{sb sb sb so}", "healthy", healthy, "node", machine.is_node,
				    "central", machine.is_central, "checks", findings.rows));
	if (json)
		print_json(view);
	else
		print_as_text(&findings);

	if (fflush(stdout) != 0) {
		log_errno(-errno, "Cannot write the output");
		return EXIT_FAILURE;
	}
	return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}
