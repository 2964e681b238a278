#include "common/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"

static bool to_journal;

void log_use_journal(void)
{
	to_journal = true;
}

/* The message, its priority, and the four fields of a LogSubject. */
#define FIELDS_MAX 6

typedef struct Entry {
	struct iovec fields[FIELDS_MAX];
	int count;
} Entry;

static void add_field(Entry *entry, const char *name, const char *value)
{
	if (!value || !value[0])
		return;

	char *field = string_format("%s=%s", name, value);
	text_make_printable(field);
	entry->fields[entry->count++] = (struct iovec){ field, strlen(field) };
}

static void add_number(Entry *entry, const char *name, uint64_t number)
{
	AUTO_FREE char *text = string_format("%" PRIu64, number);

	add_field(entry, name, text);
}

static void send_to_journal(int priority, const LogSubject *subject, const char *message)
{
	Entry entry = { 0 };

	add_field(&entry, "MESSAGE", message);
	add_number(&entry, "PRIORITY", (uint64_t)priority);
	if (subject->job > 0)
		add_number(&entry, "CGQUOTA_JOB", subject->job);
	add_field(&entry, "CGQUOTA_USER", subject->user);
	add_field(&entry, "CGQUOTA_GROUP", subject->group);
	add_field(&entry, "CGQUOTA_SCHEDULER_JOB", subject->scheduler_job);
	sd_journal_sendv(entry.fields, entry.count);
	while (entry.count > 0)
		free(entry.fields[--entry.count].iov_base);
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
	if (subject && subject->job > 0 && subject->user && subject->user[0])
		error_format(&line, "Job %" PRIu64 " of %s in %s: %s", subject->job, subject->user,
			     subject->group, line.text);
	text_make_printable(line.text);

	if (to_journal)
		send_to_journal(priority, subject ? subject : &(LogSubject){ 0 }, line.text);
	else
		fprintf(stderr, "%s: %s\n", program_invocation_short_name, line.text);
}
