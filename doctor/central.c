#include <errno.h>

#include "common/text.h"
#include "doctor/checks.h"
#include "protocol/central_client.h"
#include "protocol/wire.h"

/* A report without records changes nothing, and takes the same right as any other. */
static int call(const char *address, bool as_node, Error *error)
{
	AUTO_CENTRAL_CLIENT CentralClient client = { .addresses = address };
	AUTO_JSON json_t *report = as_node ? allocated(json_pack("{s[]}", "records")) : NULL;

	return central_call(&client, as_node ? PATH_REPORTS : PATH_SET_ASIDE, report, NULL, error);
}

static const char *find_fix(const char *address, int code, const Machine *machine)
{
	if (code == -ELIBACC)
		return "Install libcurl.";
	if (code == -EREMOTEIO)
		return "In central's site.conf, list this machine and trust its authority. Then restart central.";
	if (text_after_any_case(address, "https://"))
		return "Check Central= here, Listen= there, the firewall, and that each side has the other's authority.";
	if (machine->is_central && text_equal(address, CENTRAL_SOCKET))
		return "systemctl restart cgquota-central";
	return "Set Central= in " SITE_PATH
	       ", or on a lone machine: systemctl enable --now cgquota-central";
}

/* Returns whether central answered there. */
static bool check_address(Checkup *checkup, const char *address, const Machine *machine,
			  const Site *site)
{
	AUTO_FREE char *key = string_format("%s/" KEY_FILE, site->certificates);
	Error error;

	/* That it is down has been said. */
	if (text_equal(address, CENTRAL_SOCKET) && machine->is_central && !machine->central.active)
		return false;
	if (text_after_any_case(address, "https://") && access(key, R_OK) < 0 && errno == EACCES) {
		checkup_skip(checkup, RUN_AS_ROOT, "Calling %s takes this machine's key.", address);
		return false;
	}

	int r = call(address, machine->is_node && geteuid() == 0, &error);
	/* A machine that runs no jobs need have no rights. */
	if (r < 0)
		checkup_note(checkup,
			     r == -EREMOTEIO && !machine->is_node ? GRADE_WARNING : GRADE_FAILED,
			     find_fix(address, r, machine), "%s", error.text);
	return r >= 0;
}

void check_central(Checkup *checkup, const Machine *machine, const Site *site)
{
	const json_t *uplink = json_object_get(machine->status, "central");
	AUTO_FREE char *addresses = string_copy(site->central);
	bool answered = false;

	checkup->topic = "central";
	if (machine->is_central)
		check_unit(checkup, &machine->central);
	for (char *rest = addresses, *address; (address = strtok_r(rest, LIST_SEPARATORS, &rest));)
		answered |= check_address(checkup, address, machine, site);

	if (answered && json_text_at(uplink, "error")[0])
		checkup_warn(checkup, "cgquota flush", "The agent's last report failed. %s",
			     json_text_at(uplink, "error"));
	checkup_pass(checkup, "It answers at %s.", site->central);
}
