#include "tests/unit/central/support.h"

#include <inttypes.h>

#include "central/store/half_lives.h"
#include "central/store/schema.h"

Bench bench;
static json_t *last_reply;

static void empty_database(const char *location)
{
	AUTO(sql_close) Sql *sql = NULL;

	if (sql_open(location, &central_schema, &sql, &bench.error) < 0)
		fail_msg("%s", bench.error.text);
	sql_begin(sql, true);
	sql_do(sql, "DROP SCHEMA public CASCADE");
	sql_do(sql, "CREATE SCHEMA public");
	assert_int_equal(sql_end(sql, 0, &bench.error), 0);
}

int open_bench(void **state)
{
	const char *location = getenv("CGQUOTA_TEST_DATABASE");

	bench = (Bench){ .now_usec = 1000 * USEC_PER_DAY };
	use_policy("[Defaults]\nHalfLife=infinity\n[Group A]\n");
	peer_from_credentials(&bench.peer, &(struct ucred){ .uid = 0 });
	if (location)
		empty_database(location);
	if (sql_open(location ? location : ":memory:", &central_schema, &bench.sql, &bench.error) <
	    0)
		fail_msg("%s", bench.error.text);
	return 0;
}

int close_bench(void **state)
{
	sql_close(bench.sql);
	policy_unref(bench.policy);
	peer_clear(&bench.peer);
	json_decref(TAKE(last_reply));
	return 0;
}

void use_policy(const char *text)
{
	policy_unref(bench.policy);
	bench.policy = policy_from(text);
}

/* By way of text, as the server has it. */
static int call(const char *path, json_t *taken)
{
	AUTO_JSON json_t *given = taken ? taken : json_object();
	AUTO_FREE char *text = json_to_text(given);
	AUTO_JSON json_t *arguments = NULL;
	const Route *route = route_find(path);

	assert_int_equal(route_parse_body(text, strlen(text), &arguments, &bench.error), 0);
	json_decref(last_reply);
	last_reply = json_object();

	sql_begin(bench.sql, route_writes(route));
	if (route_writes(route))
		half_lives_append(bench.sql, bench.now_usec, policy_half_life_usec(bench.policy));
	int r = route->handler(&(Call){ arguments, &bench.peer, bench.sql, bench.policy,
					&(Error){ "" }, .now_usec = bench.now_usec },
			       last_reply, &bench.error);
	return sql_end(bench.sql, r, &bench.error);
}

const json_t *ask(const char *path, json_t *arguments)
{
	if (call(path, arguments) < 0)
		fail_msg("%s: %s", path, bench.error.text);
	return last_reply;
}

const char *refusal(int code, const char *path, json_t *arguments)
{
	assert_int_equal(call(path, arguments), code);
	return bench.error.text;
}

const json_t *report(json_t *records)
{
	return ask(PATH_REPORTS, json_pack("{so}", "records", records));
}

void report_one(const Record *record)
{
	assert_near(json_number_at(report(json_pack("[o]", record_to_json(record))), "accepted"),
		    1);
}

Record job_after(uint64_t id, uint64_t seconds, bool finished)
{
	Record record = sample_record(id, "A", "alice");

	record.wall_usec = seconds * USEC_PER_SEC;
	record.cpu_usec = record.wall_usec / 2;
	record.state = finished ? JOB_FINISHED : JOB_RUNNING;
	record.end_reason = finished ? END_EXITED : END_NONE;
	return record;
}

double total_in(const char *key, uint64_t since_usec, uint64_t until_usec)
{
	AUTO_FREE char *since = string_format("%" PRIu64, since_usec);
	AUTO_FREE char *until = string_format("%" PRIu64, until_usec);
	const json_t *rows =
		json_object_get(ask(PATH_USAGE, json_pack("{ss ss ss}", "by", "node", "since_usec",
							  since, "until_usec", until)),
				"rows");
	double sum = 0;

	for (size_t i = 0; i < json_array_size(rows); i++)
		sum += json_number_at(json_array_get(rows, i), key);
	return sum;
}

double total(const char *key)
{
	return total_in(key, 0, END_OF_TIME_USEC);
}

const json_t *row_with(const json_t *reply, const char *list, const char *key, const char *value)
{
	const json_t *rows = json_object_get(reply, list);

	for (size_t i = 0; i < json_array_size(rows); i++)
		if (text_equal(json_text_at(json_array_get(rows, i), key), value))
			return json_array_get(rows, i);
	return NULL;
}
