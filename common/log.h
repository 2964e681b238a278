/* Writes one-line log messages, to the journal under systemd and else to standard error. */
#pragma once

#include <stdint.h>
#include <syslog.h>

/* The job that a message is about. It becomes the journal fields CGQUOTA_JOB, _USER, _GROUP and
 * _SCHEDULER_JOB. A member that is 0, NULL or empty is left out. */
typedef struct LogSubject {
	uint64_t job;
	const char *user;
	const char *group;
	const char *scheduler_job;
} LogSubject;

#define SUBJECT_OF(record)                                                                         \
	(&(LogSubject){ (record)->id, (record)->user, (record)->group, (record)->scheduler_job })

/* `subject` may be NULL. A negative errno in `code` is described at the end of the line. */
void log_write(int priority, const LogSubject *subject, int code, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* Sends later messages to the journal, with their fields. */
void log_use_journal(void);

#define log_info(...) log_write(LOG_INFO, NULL, 0, __VA_ARGS__)
#define log_warning(...) log_write(LOG_WARNING, NULL, 0, __VA_ARGS__)
#define log_error(...) log_write(LOG_ERR, NULL, 0, __VA_ARGS__)
#define log_errno(code, ...) log_write(LOG_ERR, NULL, (code), __VA_ARGS__)
