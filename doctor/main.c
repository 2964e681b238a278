/* cgquota-doctor, which `cgquota doctor` runs. It changes nothing, and needs no daemon. */
#include <errno.h>
#include <stdio.h>

#include "common/log.h"
#include "common/text.h"
#include "display/json.h"
#include "display/terminal.h"
#include "doctor/checks.h"
#include "os/options.h"

#define SEVERITY_WIDTH 11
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

static void print_as_json(const Findings *findings, const Machine *machine)
{
	json_t *checks = allocated(json_array());

	for (const Finding *finding = findings->items; finding < findings->items + findings->count;
	     finding++)
		json_array_append_new(checks,
				      json_pack("{ss ss ss ss?}", "topic", finding->topic, "result",
						severity_names[finding->severity], "message",
						finding->message, "fix", finding->fix));

	AUTO_JSON json_t *view = allocated(json_pack(
		"{sb sb sb so}", "healthy", findings_count(findings, SEVERITY_FAILED) == 0, "node",
		machine->is_node, "central", machine->is_central, "checks", checks));
	print_json(view);
}

/* A table would shorten the texts, and an admin must be able to paste a whole fix. */
static void print_as_text(const Findings *findings)
{
	static const Style styles[SEVERITY_COUNT] = { STYLE_GOOD, STYLE_FAINT, STYLE_WARNING,
						      STYLE_BAD };
	Terminal terminal = terminal_describe();
	size_t failures = findings_count(findings, SEVERITY_FAILED);
	size_t warnings = findings_count(findings, SEVERITY_WARNING);

	for (const Finding *finding = findings->items; finding < findings->items + findings->count;
	     finding++) {
		const char *severity = severity_names[finding->severity];

		terminal_print(&terminal, stdout, styles[finding->severity], severity);
		printf("%*s%-*s%s\n", SEVERITY_WIDTH - (int)strlen(severity), "", TOPIC_WIDTH,
		       finding->topic, finding->message);
		if (finding->fix)
			printf("%*sFix: %s\n", SEVERITY_WIDTH + TOPIC_WIDTH, "", finding->fix);
	}
	printf("\n%zu failure%s, %zu warning%s, %zu unchecked.\n", failures, plural_s(failures),
	       warnings, plural_s(warnings), findings_count(findings, SEVERITY_UNCHECKED));
}

int main(int argc, char **argv)
{
	__attribute__((cleanup(findings_clear))) Findings findings = { 0 };
	__attribute__((cleanup(machine_clear))) Machine machine = { 0 };
	bool json = false;

	options_parse(&(Usage){ "cgquota-doctor",
				.summary = "Check this machine's setup, and say how to fix it.",
				.example = "sudo cgquota doctor",
				.options = (const Option[]){ JSON_OPTION(&json), { 0 } } },
		      argc, argv);

	check_machine(&findings, &machine);
	if (json)
		print_as_json(&findings, &machine);
	else
		print_as_text(&findings);

	if (fflush(stdout) != 0) {
		log_errno(-errno, "Cannot write the output");
		return EXIT_FAILURE;
	}
	return findings_count(&findings, SEVERITY_FAILED) > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
