/* Each line of the input is the body of a request, and goes to every route of an empty central. */
#include <errno.h>

#include "central/api/routes.h"
#include "central/ingest/store.h"
#include "central/store/schema.h"
#include "common/text.h"
#include "tests/fuzz/support.h"

#define REQUESTS_MAX 4

static const char *const admin_paths[] = { PATH_RESET, PATH_FACTOR, PATH_FORGET, PATH_FEED };
static const char *const reading_paths[] = { PATH_USAGE,    PATH_RECORDS,   PATH_SUMMARY,
					     PATH_NODES,    PATH_STANDINGS, PATH_CHARGES,
					     PATH_SET_ASIDE };

/* Any other code tells the sender that the store is failing, and to send the same again. */
static bool is_refusal(int code)
{
	return code == -EINVAL || code == -EBADMSG || code == -ENOENT || code == -E2BIG ||
	       code == -EBUSY;
}

static void check_texts(json_t *value)
{
	const char *key;
	json_t *member;

	if (json_is_string(value))
		REQUIRE(is_plain_text(json_string_value(value)));
	for (size_t i = 0; i < json_array_size(value); i++)
		check_texts(json_array_get(value, i));
	json_object_foreach (value, key, member)
		check_texts(member);
}

/* Ends the transaction. Returns the reply, or NULL for a refusal. */
static json_t *finish(Sql *sql, int result, json_t *reply, Error *error)
{
	int r = explained(sql_end(sql, result, error), error);

	REQUIRE(r >= 0 || is_refusal(r));
	check_texts(reply);
	return r < 0 ? NULL : json_incref(reply);
}

static json_t *ask(Call call, const char *path, const json_t *arguments)
{
	const Route *route = route_find(path);
	AUTO_JSON json_t *reply = allocated(json_object());
	Error error = { "" };

	call.arguments = arguments;
	sql_begin(call.sql, route_writes(route));
	return finish(call.sql, route->handler(&call, reply, &error), reply, &error);
}

static json_t *send_report(Call call, const char *text, size_t length)
{
	AUTO_JSON json_t *reply = allocated(json_object());
	AUTO_REPORT Report report;
	Error error = { "" };

	sql_begin(call.sql, true);
	int r = report_parse(text, length, call.peer, &report, &error);
	if (r >= 0)
		r = reports_store(&call, &(Report *){ &report }, &reply, 1, &error);
	return finish(call.sql, r, reply, &error);
}

static json_t *totals(Call call)
{
	AUTO_JSON json_t *none = allocated(json_object());

	return allocated(json_pack("[ooo]", ask(call, PATH_USAGE, none),
				   ask(call, PATH_CHARGES, none), ask(call, PATH_SUMMARY, none)));
}

static void report_twice(Call call, const char *text, size_t length)
{
	AUTO_JSON json_t *reply = send_report(call, text, length);
	if (!reply)
		return;

	AUTO_JSON json_t *before = totals(call);
	AUTO_JSON json_t *second_reply = send_report(call, text, length);
	AUTO_JSON json_t *after = totals(call);
	REQUIRE(second_reply && json_equal(before, after));
}

static void send_everywhere(Call call, const char *text, size_t length)
{
	AUTO_JSON json_t *body = NULL;
	Error error = { "" };

	int r = explained(call_parse_body(text, length, &body, &error), &error);
	if (r < 0) {
		REQUIRE(is_refusal(r));
		return;
	}

	report_twice(call, text, length);
	for (size_t i = 0; i < COUNT_OF(admin_paths); i++)
		json_decref(ask(call, admin_paths[i], body));
	for (size_t i = 0; i < COUNT_OF(reading_paths); i++)
		json_decref(ask(call, reading_paths[i], body));
}

/* All inputs share one database, because creating it takes longer than running any input. */
static Sql *empty_store(void)
{
	static Sql *sql;
	AUTO_JSON json_t *tables = allocated(json_array());
	Error error;

	if (!sql)
		REQUIRE(sql_open(":memory:", &central_schema, &sql, &error) == 0);

	sql_begin(sql, true);
	sql_each(sql, sql_take_object, tables,
		 "SELECT name FROM sqlite_master WHERE type = 'table'");
	REQUIRE(sql_wait(sql, &error) == 0);
	for (size_t i = 0; i < json_array_size(tables); i++) {
		AUTO_FREE char *query = string_format(
			"DELETE FROM %s", json_text_at(json_array_get(tables, i), "name"));
		sql_do(sql, query);
	}
	REQUIRE(sql_end(sql, 0, &error) == 0);
	return sql;
}

/* Few changes to bytes leave JSON that parses, so every other change replaces a whole value. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	static const char *const words[] = {
		"0",
		"1",
		"2",
		"8192",
		"65536",
		"1e6",
		"1e-320",
		"1e308",
		"9007199254740991",
		"null",
		"true",
		"\"\"",
		"\"A.x\"",
		"\"<none>\"",
		"\"b2\"",
		"\"n2\"",
		"\"running\"",
		"\"finished\"",
		"\"lost\"",
		"\"refused\"",
		"\"\\u0000\"",
		"\"'\\\"\\n\\u2028\\u009b\"",
	};
	size_t start = size > 0 ? (size_t)rand_r(&seed) % size : 0;
	const uint8_t *colon = memchr(data + start, ':', size - start);
	if (!colon || rand_r(&seed) % 2)
		return LLVMFuzzerMutate(data, size, max_size);

	size_t end = start = (size_t)(colon + 1 - data);
	while (end < size && !strchr(",}", data[end]))
		end++;

	size_t choice = (size_t)rand_r(&seed) % (2 * COUNT_OF(words));
	AUTO_FREE char *value = choice < COUNT_OF(words)
					? string_copy(words[choice])
					: string_format("%de%zu", rand_r(&seed) % 100, choice % 13);
	size_t length = strlen(value), new_size = start + length + size - end;
	if (new_size > max_size)
		return size;

	memmove(data + start + length, data + end, size - end);
	mempcpy(data + start, value, length);
	return new_size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const Peer peer = { .local = true, .label = "root" };
	static Policy *policy;
	static const Error no_error;

	if (!policy) {
		report_install_allocator();
		policy = example_policy();
	}

	Call call = { NULL, &peer, empty_store(), policy, &no_error, .now_usec = USEC_PER_DAY };
	for (size_t count = 0, at = 0; count < REQUESTS_MAX && at < size; count++) {
		const uint8_t *end = memchr(data + at, '\n', size - at);
		size_t length = end ? (size_t)(end - data) - at : size - at;

		send_everywhere(call, (const char *)data + at, length);
		call.now_usec += REPORT_INTERVAL_USEC;
		at += length + 1;
	}
	return 0;
}
