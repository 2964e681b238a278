/* What `cgquota doctor` finds, topic by topic. */
#pragma once

#include <stddef.h>

typedef enum Grade {
	GRADE_OK,
	GRADE_UNCHECKED,
	GRADE_WARNING, /* the policy holds, for now or in most cases */
	GRADE_FAILED,
	GRADE_COUNT,
} Grade;

extern const char *const grade_names[GRADE_COUNT];

typedef struct Finding {
	const char *topic;
	Grade grade;
	char *message;
	char *fix; /* NULL for GRADE_OK */
} Finding;

typedef struct Checkup {
	const char *topic; /* of the findings that come next */
	Finding *findings;
	size_t count;
} Checkup;

#define RUN_AS_ROOT "sudo cgquota doctor"

/* Both texts may quote anyone. They are made printable. */
void checkup_note(Checkup *checkup, Grade grade, const char *fix, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

#define checkup_fail(checkup, ...) checkup_note((checkup), GRADE_FAILED, __VA_ARGS__)
#define checkup_warn(checkup, ...) checkup_note((checkup), GRADE_WARNING, __VA_ARGS__)
#define checkup_skip(checkup, ...) checkup_note((checkup), GRADE_UNCHECKED, __VA_ARGS__)

/* Ends a topic. It is noted only if the topic has no other finding. */
#define checkup_pass(checkup, ...) checkup_note((checkup), GRADE_OK, NULL, __VA_ARGS__)

/* For a file that would not load. That is a failure, unless only this user may not read it. */
void checkup_fail_to_load(Checkup *checkup, int code, const char *fix, const char *message);

size_t checkup_count(const Checkup *checkup, Grade grade);
void checkup_clear(Checkup *checkup);
