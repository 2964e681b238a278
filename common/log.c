#include "common/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "common/error.h"
#include "common/text.h"

static bool to_journal;

void log_use_journal(void)
{
	to_journal = true;
}

void log_write(int priority, const LogSubject *subject, int code, const char *format, ...)
{
	va_list arguments;
	Error line;

	va_start(arguments, format);
	vsnprintf(line.text, sizeof(line.text), format, arguments);
	va_end(arguments);

	if (code < 0)
		error_append_cause(&line, code);
	if (subject)
		error_format(&line, "Job %" PRIu64 " of %s in %s: %s", subject->job, subject->user,
			     subject->group, line.text);
	text_make_printable(line.text);

	if (!to_journal)
		fprintf(stderr, "%s: %s\n", program_invocation_short_name, line.text);
	else if (!subject)
		sd_journal_send("MESSAGE=%s", line.text, "PRIORITY=%d", priority, NULL);
	else
		sd_journal_send("MESSAGE=%s", line.text, "PRIORITY=%d", priority,
				"CGQUOTA_JOB=%" PRIu64, subject->job, "CGQUOTA_USER=%s",
				subject->user, "CGQUOTA_GROUP=%s", subject->group, NULL);
}
