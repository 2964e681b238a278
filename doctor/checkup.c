#include "doctor/checkup.h"

#include <errno.h>

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"

const char *const grade_names[GRADE_COUNT] = {
	[GRADE_OK] = "ok",
	[GRADE_UNCHECKED] = "unchecked",
	[GRADE_WARNING] = "warning",
	[GRADE_FAILED] = "failed",
};

static bool topic_has_finding(const Checkup *checkup)
{
	return checkup->count > 0 &&
	       text_equal(checkup->findings[checkup->count - 1].topic, checkup->topic);
}

void checkup_note(Checkup *checkup, Grade grade, const char *fix, const char *format, ...)
{
	va_list arguments;
	Error message;

	if (grade == GRADE_OK && topic_has_finding(checkup))
		return;

	va_start(arguments, format);
	error_vformat(&message, format, arguments);
	va_end(arguments);

	Finding finding = { checkup->topic, grade, string_copy(message.text),
			    fix ? string_copy(fix) : NULL };
	if (finding.fix)
		text_make_printable(finding.fix);
	APPEND(checkup->findings, checkup->count, finding);
}

void checkup_fail_to_load(Checkup *checkup, int code, const char *fix, const char *message)
{
	if (code == -EACCES && geteuid() != 0)
		checkup_skip(checkup, RUN_AS_ROOT, "%s", message);
	else
		checkup_fail(checkup, fix, "%s", message);
}

size_t checkup_count(const Checkup *checkup, Grade grade)
{
	size_t count = 0;

	for (size_t i = 0; i < checkup->count; i++)
		count += checkup->findings[i].grade == grade;
	return count;
}

void checkup_clear(Checkup *checkup)
{
	for (size_t i = 0; i < checkup->count; i++) {
		free(checkup->findings[i].message);
		free(checkup->findings[i].fix);
	}
	free(checkup->findings);
	*checkup = (Checkup){ 0 };
}
