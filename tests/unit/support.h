/* What the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "common/text.h"
#include "policy/policy.h"
#include "protocol/record.h"

/* cmocka has a fail() of its own. */
#undef fail
#include <cmocka.h>

#define SECONDS(count) ((uint64_t)((count) * (double)USEC_PER_SEC))

#define assert_near(actual, expected)                                                              \
	check_near((actual), (expected), 1e-9, #actual, __FILE__, __LINE__)
#define assert_within(actual, expected, tolerance)                                                 \
	check_near((actual), (expected), (tolerance), #actual, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)

void check_near(double actual, double expected, double tolerance, const char *what,
		const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* A path in a folder that is removed when the tests end. Valid until the next call. */
const char *scratch_path(const char *name);
void write_scratch(const char *name, const char *text);

/* Loads the text as policy.conf. The first must succeed; the second must not, and says why. */
Policy *policy_from(const char *text);
Error policy_error_from(const char *text);

/* A running job of one cpu and no usage yet. */
Record sample_record(uint64_t id, const char *group, const char *user);

/* The same numbers on every run. */
void random_seed(unsigned seed);
size_t random_below(size_t bound);
double random_up_to(double bound);
