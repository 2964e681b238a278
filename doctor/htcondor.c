/* Chooses the checks for this machine's HTCondor daemons, and checks the negotiator. */
#include <string.h>

#include "condor/knobs.h"
#include "doctor/checks.h"

static void check_negotiator(Findings *findings, bool feed_is_up)
{
	AUTO_KNOBS Map knobs = KNOBS("GROUP_SORT_EXPR", "CLASSAD_USER_MAPFILE_cgquota");
	Error error;

	findings->topic = "negotiator";
	int r = knobs_read("NEGOTIATOR", &knobs, &error);
	bool reads_order = knob_text(&knobs, "CLASSAD_USER_MAPFILE_cgquota")[0];

	if (r < 0)
		findings_fail(findings, "See: condor_config_val -summary", "%s", error.text);
	else if (feed_is_up && !reads_order)
		findings_warn(
			findings, LINK_INTO_CONFIG("99-cgquota-negotiator.conf") "condor_reconfig",
			"The feed runs, but the negotiator does not read its order of groups.");
	else if (reads_order && !strstr(knob_text(&knobs, "GROUP_SORT_EXPR"), "\"cgquota\""))
		findings_fail(findings,
			      "Move it to a file that is read before 99-cgquota-negotiator.conf.",
			      "GROUP_SORT_EXPR at %s overrides cgquota's order of groups.",
			      knob_find_origin("NEGOTIATOR", "GROUP_SORT_EXPR").place);
	else if (reads_order && !feed_is_up)
		findings_fail(
			findings, "systemctl enable --now cgquota-negotiator-feed",
			"The negotiator is set up to get its order from a feed that is not running.");
	findings_pass(
		findings,
		reads_order ? "The negotiator follows central's ranking."
			    : "The negotiator uses its own order, because the feed is not set up.");
}

void check_htcondor(Findings *findings, const Machine *machine)
{
	const CondorSetup *setup = &machine->setup;

	findings->topic = "htcondor";
	if (setup->error.text[0])
		findings_add(findings, geteuid() == 0 ? SEVERITY_FAILED : SEVERITY_UNCHECKED,
			     geteuid() == 0 ? "Make this command work: condor_config_val -summary"
					    : RUN_AS_ROOT,
			     "%s", setup->error.text);
	else if (machine->is_node && !setup->has_startd)
		findings_pass(findings,
			      "No startd is in use here, so jobs come only from: cgquota run");

	if (machine->is_node && setup->has_startd)
		check_startd(findings, machine);
	if (setup->has_schedd)
		check_release_rules(findings);
	if (setup->has_negotiator)
		check_negotiator(findings, machine->feed.active);
	if (unit_is_wanted(&machine->feed)) {
		findings->topic = "feed";
		check_unit(findings, &machine->feed);
		findings_pass(findings, "%s is up.", machine->feed.name);
	}
}
