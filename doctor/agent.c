/* Checks that the agent runs, enforces the policy and bills all usage. */
#include "common/text.h"
#include "doctor/checks.h"
#include "protocol/bus.h"
#include "protocol/skew.h"

#define BUS_TIMEOUT_USEC (30 * USEC_PER_SEC)

static void check_status(Findings *findings, const json_t *status)
{
	const char *spool_error = json_text_at(json_object_get(status, "spool"), "error");
	const char *problem = json_text_at(status, "error");
	size_t unconfined = json_count_at(status, "unconfined_jobs");
	size_t stuck = json_count_at(status, "stuck_jobs");

	if (spool_error[0])
		findings_fail(
			findings, "Free some space in /var/lib/cgquota, or repair its disk.",
			"The node accepts no jobs, because it cannot write usage records to its spool. %s",
			spool_error);

	/* The agent reports only its worst problem. If that is jobs outside the tree, the warning
	 * below covers it. */
	if (json_is_true(json_object_get(status, "paused")))
		findings_warn(findings, "cgquota resume", "Enforcement is paused.");
	else if (problem[0] && !(unconfined > 0 && text_after(problem, AGENT_UNCONFINED_WORDS)))
		findings_fail(findings,
			      "See journalctl -u cgquotad, then: systemctl restart cgquotad", "%s",
			      problem);

	if (unconfined > 0)
		findings_warn(
			findings,
			"Make the startd read 99-cgquota.conf. Jobs that started before that stay outside until they end.",
			"HTCondor runs %zu job%s outside the tree, without limits.", unconfined,
			plural_s(unconfined));
	if (stuck > 0)
		findings_warn(findings,
			      "Look for a file server or a device that does not answer, or reboot.",
			      "A task of %zu finished job%s cannot be killed.", stuck,
			      plural_s(stuck));
}

static void check_billing(Findings *findings, const json_t *status)
{
	const char *billing_error = json_text_at(status, "billing_error");
	Error skew = skew_describe("this node",
				   json_integer_value(json_object_get(status, "skew_seconds")));

	if (billing_error[0])
		findings_fail(findings, "Fix that cause, then: cgquota flush", "%s", billing_error);
	if (skew.text[0])
		findings_warn(findings, "Set the date, and check the time service.", "%s",
			      skew.text);
}

void check_agent(Findings *findings, const Machine *machine)
{
	Error error = machine->status_error;

	findings->topic = "agent";
	check_unit(findings, &machine->agent);
	if (machine->status) {
		check_status(findings, machine->status);
		check_billing(findings, machine->status);
	}
	if (machine->status ? agent_ping_on_bus(BUS_TIMEOUT_USEC, &error) < 0
			    : machine->agent.active)
		findings_fail(findings, "systemctl reload dbus && systemctl restart cgquotad",
			      "cgquotad is running, but cannot be reached on the system bus. %s",
			      error.text);
	findings_pass(findings, "cgquotad is up, and enforces the policy.");
}
