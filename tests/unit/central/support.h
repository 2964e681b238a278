/* A central without its server, for the tests of what it stores. It uses SQLite, or the PostgreSQL
 * database that CGQUOTA_TEST_DATABASE names, which it empties. */
#pragma once

#include "central/api/routes.h"
#include "tests/unit/support.h"

typedef struct Fixture {
	Sql *sql;
	Policy *policy;
	Peer peer;
	uint64_t now_usec;
	Error error;
} Fixture;

extern Fixture fixture;

/* The peer is root, the time is 1,000 days after 1970, and charges do not decay. */
int fixture_open(void **state);
int fixture_close(void **state);
#define with_fixture(test) cmocka_unit_test_setup_teardown(test, fixture_open, fixture_close)

void use_policy(const char *text);

/* Both take over `arguments`. `ask` must succeed, and its reply lasts until the next call.
 * `refusal` must fail with `code`, and returns the error's text. */
const json_t *ask(const char *path, json_t *arguments);
const char *refusal(int code, const char *path, json_t *arguments);

/* The same for a report of these records. */
const json_t *report(json_t *records);
void report_one(const Record *record);

/* A job of alice in A that started in 1970 and uses half its core. */
Record job_after(uint64_t id, uint64_t seconds, bool finished);

/* The sum of one column of the usage, over all nodes. */
double total_in(const char *key, uint64_t since_usec, uint64_t until_usec);
double total(const char *key);

/* The first of the reply's `list` that has this `value` under `key`, or NULL. */
const json_t *row_with(const json_t *reply, const char *list, const char *key, const char *value);
