#include "common/text.h"
#include "doctor/checks.h"
#include "protocol/bus.h"
#include "protocol/skew.h"

#define BUS_PATIENCE_USEC (30 * USEC_PER_SEC)

static void check_status(Checkup *checkup, const json_t *status)
{
	const char *spool_error = json_text_at(json_object_get(status, "spool"), "error");
	const char *unenforced = json_text_at(status, "error");
	size_t unconfined = json_count_at(status, "unconfined_jobs");
	size_t stuck = json_count_at(status, "stuck_jobs");

	if (spool_error[0])
		checkup_fail(checkup, "Make room in /var/lib/cgquota, or mend its disk.",
			     "The node takes no jobs, since its spool fails. %s", spool_error);

	/* The agent names only its worst trouble, and jobs outside the tree are among the least. */
	if (json_is_true(json_object_get(status, "paused")))
		checkup_warn(checkup, "cgquota resume", "Enforcement is paused.");
	else if (unenforced[0] && !(unconfined > 0 && text_after(unenforced, "HTCondor runs")))
		checkup_fail(checkup,
			     "See journalctl -u cgquotad, then: systemctl restart cgquotad", "%s",
			     unenforced);

	if (unconfined > 0)
		checkup_warn(checkup,
			     "Wire the startd, and let the jobs that it started before end.",
			     "HTCondor runs %zu job%s outside the tree.", unconfined,
			     plural_s(unconfined));
	if (stuck > 0)
		checkup_warn(checkup, "Look for a dead file server or device, or reboot.",
			     "A task of %zu finished job%s cannot be killed.", stuck,
			     plural_s(stuck));
}

static void check_billing(Checkup *checkup, const json_t *status)
{
	const char *unbilled = json_text_at(status, "billing_error");
	Error skew = skew_describe("this node",
				   json_integer_value(json_object_get(status, "skew_seconds")));

	if (unbilled[0])
		checkup_fail(checkup, "Mend that cause, then: cgquota flush", "%s", unbilled);
	if (skew.text[0])
		checkup_warn(checkup, "Set the date, and check the time service.", "%s", skew.text);
}

void check_agent(Checkup *checkup, const Machine *machine)
{
	Error error = machine->status_error;

	checkup->topic = "agent";
	check_unit(checkup, &machine->agent);
	if (machine->status) {
		check_status(checkup, machine->status);
		check_billing(checkup, machine->status);
	}
	if (machine->status ? agent_ping_on_bus(BUS_PATIENCE_USEC, &error) < 0
			    : machine->agent.active)
		checkup_fail(checkup, "systemctl reload dbus && systemctl restart cgquotad",
			     "cgquotad runs, but not for the bus. %s", error.text);
	checkup_pass(checkup, "cgquotad is up, and enforces the policy.");
}
