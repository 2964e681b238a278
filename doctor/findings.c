#include "doctor/findings.h"

#include <errno.h>

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"

const char *const severity_names[SEVERITY_COUNT] = {
	[SEVERITY_OK] = "ok",
	[SEVERITY_UNCHECKED] = "unchecked",
	[SEVERITY_WARNING] = "warning",
	[SEVERITY_FAILED] = "failed",
};

static bool topic_has_finding(const Findings *findings)
{
	return findings->count > 0 &&
	       text_equal(findings->items[findings->count - 1].topic, findings->topic);
}

void findings_add(Findings *findings, Severity severity, const char *fix, const char *format, ...)
{
	va_list arguments;
	Error message;

	if (severity == SEVERITY_OK && topic_has_finding(findings))
		return;

	va_start(arguments, format);
	error_vformat(&message, format, arguments);
	va_end(arguments);

	Finding finding = { findings->topic, severity, string_copy(message.text),
			    fix ? string_copy(fix) : NULL };
	if (finding.fix)
		text_make_printable(finding.fix);
	APPEND(findings->items, findings->count, finding);
}

void findings_fail_to_load(Findings *findings, int code, const char *fix, const char *message)
{
	if (code == -EACCES && geteuid() != 0)
		findings_skip(findings, RUN_AS_ROOT, "%s", message);
	else
		findings_fail(findings, fix, "%s", message);
}

size_t findings_count(const Findings *findings, Severity severity)
{
	size_t count = 0;

	for (size_t i = 0; i < findings->count; i++)
		count += findings->items[i].severity == severity;
	return count;
}

void findings_clear(Findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		free(findings->items[i].message);
		free(findings->items[i].fix);
	}
	free(findings->items);
	*findings = (Findings){ 0 };
}
