/* Collects the results of the checks of `cgquota doctor`, each with its topic and its fix. */
#pragma once

#include "common/json.h"

typedef enum Severity {
	SEVERITY_OK,
	SEVERITY_UNCHECKED,
	SEVERITY_WARNING, /* the policy is still enforced, for now or in most cases */
	SEVERITY_FAILED,
	SEVERITY_COUNT,
} Severity;

typedef struct Findings {
	const char *topic; /* is given to each finding that is added */
	json_t *rows;      /* the array "checks" of --json */
	size_t counts[SEVERITY_COUNT];
} Findings;

#define RUN_AS_ROOT "sudo cgquota doctor"

/* Both texts may quote a user's text, so they are made printable. */
void findings_add(Findings *findings, Severity severity, const char *fix, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

#define findings_fail(findings, ...) findings_add((findings), SEVERITY_FAILED, __VA_ARGS__)
#define findings_warn(findings, ...) findings_add((findings), SEVERITY_WARNING, __VA_ARGS__)
#define findings_skip(findings, ...) findings_add((findings), SEVERITY_UNCHECKED, __VA_ARGS__)

/* Call this at the end of a topic. It adds an "ok" only if the topic has no other finding. */
#define findings_pass(findings, ...) findings_add((findings), SEVERITY_OK, NULL, __VA_ARGS__)

/* Reports a file that cannot be loaded. It is only "unchecked" if the user lacks the permission. */
void findings_fail_to_load(Findings *findings, int code, const char *fix, const char *message);
