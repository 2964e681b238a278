/* Checks that central answers at each of its addresses, and accepts this machine. */
#include <errno.h>

#include "common/text.h"
#include "doctor/checks.h"
#include "protocol/central_client.h"
#include "protocol/wire.h"

static const char *find_fix(const char *address, int code, const Machine *machine)
{
	if (code == -ELIBACC)
		return "Install libcurl.";
	if (code == -EREMOTEIO)
		return "In central's site.conf, add this machine to Nodes= or Readers=, and make sure that central trusts its certificate authority. Then restart central.";
	if (text_after_any_case(address, "https://"))
		return "Check Central= on this machine, Listen= on central, and the firewall. Each side must also trust the other's certificate authority.";
	if (machine->is_central && text_equal(address, CENTRAL_SOCKET))
		return "systemctl restart cgquota-central";
	return "Set Central= in " SITE_PATH
	       ". If central is to run on this machine: systemctl enable --now cgquota-central";
}

/* Returns whether central answered there. */
static bool check_address(Findings *findings, const char *address, const Machine *machine,
			  const Site *site)
{
	AUTO_CENTRAL_CLIENT CentralClient client = { .addresses = address };
	AUTO_FREE char *key = string_format("%s/" KEY_FILE, site->certificates);
	Error error;

	/* check_unit has already reported that the local central is down. */
	if (text_equal(address, CENTRAL_SOCKET) && machine->is_central && !machine->central.active)
		return false;
	if (text_after_any_case(address, "https://") && access(key, R_OK) < 0 && errno == EACCES) {
		findings_skip(findings, RUN_AS_ROOT,
			      "Calling %s needs this machine's key, which this user cannot read.",
			      address);
		return false;
	}

	/* A report without records changes nothing, but needs the same permission as a real one. */
	bool as_node = machine->is_node && geteuid() == 0;
	AUTO_JSON json_t *report = as_node ? allocated(json_pack("{s[]}", "records")) : NULL;
	int r = central_call(&client, as_node ? PATH_REPORTS : PATH_SET_ASIDE, report, NULL,
			     &error);

	/* A machine that runs no jobs can do without access to central. */
	if (r < 0)
		findings_add(findings,
			     r == -EREMOTEIO && !machine->is_node ? SEVERITY_WARNING
								  : SEVERITY_FAILED,
			     find_fix(address, r, machine), "%s", error.text);
	return r >= 0;
}

void check_central(Findings *findings, const Machine *machine, const Site *site)
{
	const json_t *reporting = json_object_get(machine->status, "central");
	AUTO_FREE char *addresses = string_copy(site->central);
	bool answered = false;

	findings->topic = "central";
	if (machine->is_central)
		check_unit(findings, &machine->central);
	for (char *rest = addresses, *address; (address = strtok_r(rest, LIST_SEPARATORS, &rest));)
		answered |= check_address(findings, address, machine, site);

	if (answered && json_text_at(reporting, "error")[0])
		findings_warn(findings, "cgquota flush", "The agent's last report failed. %s",
			      json_text_at(reporting, "error"));
	findings_pass(findings, "Central answers at %s.", site->central);
}
