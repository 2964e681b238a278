#include "doctor/unit.h"

#include <limits.h>
#include <systemd/sd-bus.h>

#include "common/memory.h"
#include "common/text.h"

#define SYSTEMD "org.freedesktop.systemd1"

typedef struct Query {
	sd_bus *bus;
	const char *object;
	int result;
} Query;

static Error read_text(Query *query, const char *interface, const char *property)
{
	AUTO_FREE char *value = NULL;
	Error text = { "" };

	if (query->result >= 0)
		query->result = sd_bus_get_property_string(query->bus, SYSTEMD, query->object,
							   interface, property, NULL, &value);
	if (value)
		TEXT_COPY(text.text, value);
	return text;
}

int unit_read(const char *name, Unit *unit, Error *error)
{
	AUTO(sd_bus_flush_close_unref) sd_bus *bus = NULL;
	AUTO_FREE char *full_name = string_format("%s.service", name);
	AUTO_FREE char *object = NULL;

	int r = sd_bus_open_system(&bus);
	if (r >= 0)
		r = sd_bus_path_encode("/org/freedesktop/systemd1/unit", full_name, &object);

	Query query = { bus, object, r };
	Error load = read_text(&query, SYSTEMD ".Unit", "LoadState");
	Error file = read_text(&query, SYSTEMD ".Unit", "UnitFileState");
	Error activity = read_text(&query, SYSTEMD ".Unit", "ActiveState");

	*unit = (Unit){
		.name = name,
		.installed = !text_equal(load.text, "not-found"),
		.masked = text_equal(load.text, "masked"),
		.enabled = text_equal(file.text, "enabled"),
		.active = text_equal(activity.text, "active") ||
			  text_equal(activity.text, "reloading"),
		.stopped = text_equal(activity.text, "inactive"),
		.status = read_text(&query, SYSTEMD ".Service", "StatusText"),
	};
	r = query.result;
	if (r >= 0)
		r = sd_bus_get_property_trivial(bus, SYSTEMD, object, SYSTEMD ".Service", "MainPID",
						NULL, 'u', &unit->pid);
	return r < 0 ? fail_errno(error, r, "Cannot ask systemd about %s", name) : 0;
}

/* Only root can read that link. Other users just do not get this warning. */
static bool runs_replaced_program(const Unit *unit)
{
	AUTO_FREE char *link = string_format("/proc/%u/exe", unit->pid);
	char program[PATH_MAX] = "";

	return readlink(link, program, sizeof(program) - 1) > 0 && strstr(program, " (deleted)");
}

static void check_inactive_unit(Findings *findings, const Unit *unit)
{
	const char *name = unit->name;
	AUTO_FREE char *start = string_format("systemctl enable --now %s", name);
	AUTO_FREE char *unmask = string_format("systemctl unmask %s && %s", name, start);
	AUTO_FREE char *restart = string_format(
		"Find the cause with: journalctl -u %s. Fix it, then: systemctl restart %s", name,
		name);

	if (!unit->installed)
		findings_fail(findings,
			      "Install its package, or: make install && systemctl daemon-reload",
			      "%s.service is not installed.", name);
	else if (unit->masked)
		findings_fail(findings, unmask, "%s is masked.", name);
	else if (unit->stopped)
		findings_fail(findings, start, "%s is not running.", name);
	else
		findings_fail(findings, restart, "%s does not come up.%s%s", name,
			      unit->status.text[0] ? " " : "", unit->status.text);
}

void check_unit(Findings *findings, const Unit *unit)
{
	AUTO_FREE char *enable = string_format("systemctl enable %s", unit->name);
	AUTO_FREE char *restart = string_format("systemctl restart %s", unit->name);

	if (!unit->active)
		check_inactive_unit(findings, unit);
	if (unit->active && !unit->enabled)
		findings_warn(findings, enable, "%s will not start at the next boot.", unit->name);
	if (unit->active && runs_replaced_program(unit))
		findings_warn(findings, restart,
			      "%s still runs the old program, which an upgrade has replaced.",
			      unit->name);
}
