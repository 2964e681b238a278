#include "tests/unit/central/support.h"

#include <inttypes.h>

#include "central/billing/half_lives.h"
#include "central/ingest/store.h"
#include "central/store/schema.h"

Fixture fixture;
static json_t *last_reply;

static void empty_database(const char *location)
{
	AUTO(sql_close) Sql *sql = NULL;

	if (sql_open(location, &central_schema, &sql, &fixture.error) < 0)
		fail_msg("%s", fixture.error.text);
	sql_begin(sql, true);
	sql_do(sql, "DROP SCHEMA public CASCADE");
	sql_do(sql, "CREATE SCHEMA public");
	assert_int_equal(sql_end(sql, 0, &fixture.error), 0);
}

int fixture_open(void **state)
{
	const char *location = getenv("CGQUOTA_TEST_DATABASE");

	report_install_allocator();
	fixture = (Fixture){ .now_usec = 1000 * USEC_PER_DAY };
	use_policy("[Defaults]\nHalfLife=infinity\n[Group A]\n");
	peer_from_credentials(&fixture.peer, &(struct ucred){ .uid = 0 });
	if (location)
		empty_database(location);
	if (sql_open(location ? location : ":memory:", &central_schema, &fixture.sql,
		     &fixture.error) < 0)
		fail_msg("%s", fixture.error.text);
	return 0;
}

int fixture_close(void **state)
{
	sql_close(fixture.sql);
	policy_unref(fixture.policy);
	peer_clear(&fixture.peer);
	json_decref(TAKE(last_reply));
	return 0;
}

void use_policy(const char *text)
{
	policy_unref(fixture.policy);
	fixture.policy = policy_from(text);
}

static int run_report(const Call *call, const char *text)
{
	AUTO_REPORT Report parsed;

	int r = report_parse(text, strlen(text), call->peer, &parsed, &fixture.error);
	return r < 0 ? r
		     : reports_store(call, &(Report *){ &parsed }, &last_reply, 1, &fixture.error);
}

static int run_handler(Handler *handler, Call call, const char *text)
{
	AUTO_JSON json_t *arguments = NULL;

	assert_int_equal(call_parse_body(text, strlen(text), &arguments, &fixture.error), 0);
	call.arguments = arguments;
	return handler(&call, last_reply, &fixture.error);
}

/* The arguments are turned into text first, because that is how the server gets them. */
static int call(const char *path, json_t *taken)
{
	AUTO_JSON json_t *given = taken ? taken : json_object();
	AUTO_FREE char *text = json_to_text(given);
	const Route *route = route_find(path);
	const Call context = { NULL,           &fixture.peer,  fixture.sql,
			       fixture.policy, &(Error){ "" }, .now_usec = fixture.now_usec };

	json_decref(last_reply);
	last_reply = json_object();

	sql_begin(fixture.sql, route_writes(route));
	if (route_writes(route))
		half_lives_append(fixture.sql, fixture.now_usec,
				  policy_half_life_usec(fixture.policy));
	int r = route->handler ? run_handler(route->handler, context, text)
			       : run_report(&context, text);
	return sql_end(fixture.sql, r, &fixture.error);
}

const json_t *ask(const char *path, json_t *arguments)
{
	if (call(path, arguments) < 0)
		fail_msg("%s: %s", path, fixture.error.text);
	return last_reply;
}

const char *refusal(int code, const char *path, json_t *arguments)
{
	assert_int_equal(call(path, arguments), code);
	return fixture.error.text;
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
