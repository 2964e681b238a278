#include "doctor/findings.h"

#include <errno.h>

#include "common/error.h"
#include "common/text.h"

static const char *const severity_names[SEVERITY_COUNT] = {
	[SEVERITY_OK] = "ok",
	[SEVERITY_UNCHECKED] = "unchecked",
	[SEVERITY_WARNING] = "warning",
	[SEVERITY_FAILED] = "failed",
};

void findings_add(Findings *findings, Severity severity, const char *fix, const char *format, ...)
{
	const json_t *last = json_array_get(findings->rows, json_array_size(findings->rows) - 1);
	AUTO_FREE char *printable_fix = fix ? string_copy(fix) : NULL;
	va_list arguments;
	Error message;

	if (severity == SEVERITY_OK && text_equal(json_text_at(last, "topic"), findings->topic))
		return;

	va_start(arguments, format);
	error_vformat(&message, format, arguments);
	va_end(arguments);
	if (printable_fix)
		text_make_printable(printable_fix);

	findings->counts[severity]++;
	json_array_append_new(findings->rows,
			      allocated(json_pack("{ss ss ss ss?}", "topic", findings->topic,
						  "result", severity_names[severity], "message",
						  message.text, "fix", printable_fix)));
}

void findings_fail_to_load(Findings *findings, int code, const char *fix, const char *message)
{
	if (code == -EACCES && geteuid() != 0)
		findings_skip(findings, RUN_AS_ROOT, "%s", message);
	else
		findings_fail(findings, fix, "%s", message);
}
