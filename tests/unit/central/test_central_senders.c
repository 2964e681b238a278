/* Tests how central handles a sender's spool, boots and names. */
#include <errno.h>

#include "central/store/retention.h"
#include "tests/unit/central/support.h"

typedef struct Machine {
	NodeStatus node;
	SpoolStatus spool;
} Machine;

static Machine machine_named(const char *name, const char *boot)
{
	Machine machine = { .node = { .cores = 4, .jobs = 1, .uptime_usec = USEC_PER_DAY } };

	TEXT_COPY(machine.node.name, name);
	TEXT_COPY(machine.node.boot, boot);
	TEXT_COPY(machine.spool.id, boot);
	return machine;
}

/* It has just run for that long. */
static Record job_on(const Machine *machine, uint64_t id, uint64_t seconds, bool finished)
{
	Record record = job_after(id, seconds, finished);

	TEXT_COPY(record.node, machine->node.name);
	TEXT_COPY(record.boot, machine->node.boot);
	record.started_usec = fixture.now_usec - record.wall_usec;
	return record;
}

/* Over TLS, with a certificate for just its present name. */
static const json_t *send_as(Machine *machine, const Record *record)
{
	const Site site = { .nodes = (char[]){ "*" },
			    .readers = (char[]){ "" },
			    .admins = (char[]){ "" } };

	peer_clear(&fixture.peer);
	peer_from_names(&fixture.peer, &(char *){ machine->node.name }, 1, &site);
	machine->spool.sequence++;
	return ask(PATH_REPORTS,
		   json_pack("{so so so}", "node",
			     fields_to_json(node_status_fields, &machine->node), "spool",
			     fields_to_json(spool_status_fields, &machine->spool), "records",
			     record ? json_pack("[o]", record_to_json(record)) : json_array()));
}

static void deliver(Machine *machine, const Record *record)
{
	assert_int_equal(json_array_size(json_object_get(send_as(machine, record), "set_aside")),
			 0);
}

static bool has_record(const char *key, const char *value)
{
	return row_with(ask(PATH_RECORDS, NULL), "records", key, value) != NULL;
}

static const json_t *node_named(const char *name)
{
	return row_with(ask(PATH_NODES, NULL), "nodes", "name", name);
}

static double charge_of_alice(void)
{
	return json_number_at(row_with(ask(PATH_STANDINGS, NULL), "users", "user", "alice"),
			      "decayed_core_seconds");
}

static void T4_the_receipt_does_not_pass_a_gap(void **state)
{
	Machine machine = machine_named("n1", "b");
	Record record = job_on(&machine, 1, 10, true);

	deliver(&machine, &record);
	machine.spool = (SpoolStatus){ "b", .sequence = 7, .after = 7 };
	assert_int_equal(json_count_at(send_as(&machine, &record), "received"), 1);
	assert_int_equal(json_count_at(send_as(&machine, &record), "received"), 1);

	machine.spool.after = 1;
	deliver(&machine, &record);
	assert_int_equal(json_count_at(send_as(&machine, NULL), "received"), 10);
}

static void T4_a_receipt_outlasts_a_boot_and_clones_of_a_spool_do_not_share_one(void **state)
{
	Machine image = machine_named("n1", "a"), clone = image, other = image;
	Record record = job_on(&image, 1, 10, true);

	deliver(&image, &record);
	clone.spool = (SpoolStatus){ "a", .sequence = 50, .after = 1, .after_boot = "a" };
	TEXT_COPY(clone.node.boot, "b");
	assert_int_equal(json_count_at(send_as(&clone, &record), "received"), 1);

	other.spool = (SpoolStatus){ "a", .sequence = 9, .after = 9, .after_boot = "c" };
	TEXT_COPY(other.node.boot, "c");
	assert_int_equal(json_count_at(send_as(&other, &record), "received"), 0);
}

static void T5_a_job_of_the_last_release_moves_to_a_new_name_once_the_old_is_silent(void **state)
{
	Machine machine = machine_named("n1", "b");
	Record running = job_on(&machine, 1, 100, false), ended = job_on(&machine, 1, 200, true);

	ask(PATH_REPORTS,
	    json_pack("{so s[o]}", "node", fields_to_json(node_status_fields, &machine.node),
		      "records", record_to_json(&running)));
	TEXT_COPY(machine.node.name, "n2");
	assert_near(json_number_at(send_as(&machine, &ended), "accepted"), 0);
	fixture.now_usec += USEC_PER_HOUR;
	deliver(&machine, &ended);
	assert_near(total("jobs"), 1);
	assert_near(total("charged_core_seconds"), 200);
}

static void T5_any_changes_of_name_and_any_repeats_bill_each_job_once(void **state)
{
	static const char *const names[] = { "n1", "n2", "n3", "localhost" };
	Machine machine = machine_named("n1", "b");
	Record jobs[12];

	random_seed(5);
	for (size_t i = 0; i < COUNT_OF(jobs); i++) {
		jobs[i] = job_on(&machine, i, 100, true);
		TEXT_COPY(jobs[i].node, names[random_below(4)]);
	}
	for (int step = 0; step < 200; step++) {
		Record record = jobs[random_below(COUNT_OF(jobs))];

		if (random_below(5) > 0) {
			record.state = JOB_RUNNING;
			record.end_reason = END_NONE;
			record.wall_usec = (50 + random_below(50)) * USEC_PER_SEC;
		}
		TEXT_COPY(machine.node.name, names[random_below(3)]);
		deliver(&machine, &record);
	}
	for (size_t i = 0; i < COUNT_OF(jobs); i++)
		deliver(&machine, &jobs[i]);

	assert_near(total("jobs"), 12);
	assert_near(total("charged_core_seconds"), 1200);
	assert_within(charge_of_alice(), 1200, 1e-6);
	assert_false(has_record("node", "localhost"));
	assert_int_equal(json_array_size(json_object_get(ask(PATH_NODES, NULL), "nodes")), 1);
}

static void a_node_cannot_touch_the_jobs_of_another_by_naming_its_boot(void **state)
{
	Machine owner = machine_named("n1", "b"), other = machine_named("n2", "b");
	Record running = job_on(&owner, 1, 100, false), ended = job_on(&owner, 1, 1, true);

	TEXT_COPY(other.spool.id, "another spool");
	owner.node.date_usec = fixture.now_usec;
	deliver(&owner, &running);
	fixture.now_usec += USEC_PER_HOUR;
	assert_near(json_number_at(send_as(&other, &ended), "accepted"), 0);
	assert_true(has_record("state", "running"));
	assert_near(total("charged_core_seconds"), 100);
	assert_non_null(node_named("n1"));
}

static void T6_a_second_machine_is_a_fault_and_a_new_boot_is_not(void **state)
{
	Machine first = machine_named("n1", "a"), second = machine_named("n1", "b");
	Record record = job_on(&first, 1, 10, false);

	deliver(&first, &record);
	deliver(&second, NULL);
	assert_contains(json_text_at(node_named("n1"), "trouble"), "Two machines");

	/* Central is away for days, and then the first is cut off for hours. */
	for (int turn = 0; turn < 30; turn++) {
		uint64_t pause_usec = turn == 0 ? 3 * USEC_PER_DAY : 5 * USEC_PER_MINUTE;

		fixture.now_usec += pause_usec;
		second.node.uptime_usec += pause_usec;
		deliver(&second, NULL);
	}
	assert_false(has_record("end_reason", "lost"));

	Machine rebooted = machine_named("n1", "c");
	fixture.now_usec += USEC_PER_MINUTE;
	rebooted.node.uptime_usec = SECONDS(20);
	deliver(&rebooted, NULL);
	assert_string_equal(json_text_at(node_named("n1"), "trouble"), "");
}

static void a_job_that_its_node_has_forgotten_does_not_run_for_ever(void **state)
{
	Machine machine = machine_named("n1", "b");
	Record record = job_on(&machine, 1, 10, false);

	deliver(&machine, &record);
	fixture.now_usec += USEC_PER_HOUR;
	deliver(&machine, NULL);
	machine.node.jobs = 0;
	machine.spool.partial = true;
	deliver(&machine, NULL);
	assert_true(has_record("state", "running"));

	machine.spool.partial = false;
	deliver(&machine, NULL);
	assert_true(has_record("end_reason", "lost"));
}

static void T7_no_job_is_billed_in_the_future_and_a_start_does_not_waver(void **state)
{
	Machine machine = machine_named("n1", "b");
	Record record = job_on(&machine, 1, 10, false);
	uint64_t started_usec = record.started_usec;

	record.started_usec += 700 * USEC_PER_DAY;
	deliver(&machine, &record);
	record = job_on(&machine, 1, 20, true);
	deliver(&machine, &record);
	assert_near(json_number_at(row_with(ask(PATH_RECORDS, NULL), "records", "node", "n1"),
				   "started_usec"),
		    (double)started_usec);
}

static void sweep_after(uint64_t elapsed_usec)
{
	assert_int_equal(retention_sweep(fixture.sql,
					 &(Sweep){ fixture.now_usec, elapsed_usec, USEC_PER_DAY },
					 &fixture.error),
			 0);
}

static void T8_retention_moves_only_as_central_runs(void **state)
{
	Machine machine = machine_named("n1", "b");
	Record old = job_on(&machine, 1, 10, true);

	sweep_after(0);
	deliver(&machine, &old);
	fixture.now_usec += 700 * USEC_PER_DAY;
	Record fresh = job_on(&machine, 2, 10, true);
	deliver(&machine, &fresh);
	sweep_after(20 * USEC_PER_HOUR);
	assert_int_equal(json_array_size(json_object_get(ask(PATH_RECORDS, NULL), "records")), 2);
	sweep_after(5 * USEC_PER_HOUR);
	assert_int_equal(json_array_size(json_object_get(ask(PATH_RECORDS, NULL), "records")), 1);

	/* It comes again with a date that is a little off, and is known all the same. */
	old.started_usec += SECONDS(3);
	const json_t *refusal =
		json_array_get(json_object_get(send_as(&machine, &old), "set_aside"), 0);
	assert_true(json_is_true(json_object_get(refusal, "billed")));
	assert_near(total("jobs"), 2);
	assert_near(json_number_at(node_named("n1"), "set_aside"), 0);

	/* One that was refused until now is as old, and is in no total. */
	old.attempt--;
	machine.spool.retry = true;
	deliver(&machine, &old);
	assert_near(total("jobs"), 3);
}

static void retention_catches_up_with_a_time_that_has_lasted(void **state)
{
	Machine machine = machine_named("n1", "b");

	sweep_after(0);
	fixture.now_usec += 9000 * USEC_PER_DAY;
	for (uint64_t id = 0; id < 72; id++) {
		Record record = job_on(&machine, id, 10, true);

		deliver(&machine, &record);
		sweep_after(USEC_PER_HOUR);
		fixture.now_usec += USEC_PER_HOUR;
	}
	assert_int_equal(json_array_size(json_object_get(ask(PATH_RECORDS, NULL), "records")), 25);
}

static void
T10_a_charge_is_the_same_whenever_it_is_reported_across_changes_of_the_half_life(void **state)
{
	static const char *const half_lives[] = { "1h", "30d", "infinity", "5h" };
	Machine machine = machine_named("n1", "b");
	Record prompt, late;

	for (uint64_t hour = 0; hour <= 12; hour++) {
		AUTO_FREE char *policy =
			string_format("[Defaults]\nHalfLife=%s\n", half_lives[hour / 2 % 4]);

		use_policy(policy);
		if (hour <= 7)
			prompt = job_on(&machine, 1, 3600 * hour, hour == 7);
		deliver(&machine, &prompt);
		fixture.now_usec += USEC_PER_HOUR;
	}
	double alone = charge_of_alice();
	late = prompt;
	late.attempt++;
	deliver(&machine, &late);
	assert_true(alone > 1000);
	assert_within(charge_of_alice(), 2 * alone, 1e-6);
}

static void a_record_may_lack_what_only_informs_and_have_what_is_unknown(void **state)
{
	Record record = job_after(1, 10, true);
	json_t *sent = record_to_json(&record);

	for (const Field *field = record_fields; field->key; field++)
		if (field->rule != RULE_REQUIRED)
			json_object_del(sent, field->key);
	json_object_set_new(sent, "from_a_later_release", json_true());
	assert_near(json_number_at(report(json_pack("[o]", sent)), "accepted"), 1);
	assert_near(total("charged_core_seconds"), 10);
}

static void an_optional_field_may_be_missing_but_not_wrong(void **state)
{
	SpoolStatus status = { .partial = true };
	AUTO_JSON json_t *sent = json_pack("{ss si si}", "id", "s", "sequence", 2, "after", 1);

	assert_int_equal(fields_from_json(spool_status_fields, sent, &status, &fixture.error), 0);
	assert_false(status.partial);
	json_object_set_new(sent, "partial", json_string("yes"));
	assert_int_equal(fields_from_json(spool_status_fields, sent, &status, &fixture.error),
			 -EBADMSG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_fixture(T4_the_receipt_does_not_pass_a_gap),
		with_fixture(T4_a_receipt_outlasts_a_boot_and_clones_of_a_spool_do_not_share_one),
		with_fixture(
			T5_a_job_of_the_last_release_moves_to_a_new_name_once_the_old_is_silent),
		with_fixture(T5_any_changes_of_name_and_any_repeats_bill_each_job_once),
		with_fixture(a_node_cannot_touch_the_jobs_of_another_by_naming_its_boot),
		with_fixture(T6_a_second_machine_is_a_fault_and_a_new_boot_is_not),
		with_fixture(a_job_that_its_node_has_forgotten_does_not_run_for_ever),
		with_fixture(T7_no_job_is_billed_in_the_future_and_a_start_does_not_waver),
		with_fixture(T8_retention_moves_only_as_central_runs),
		with_fixture(retention_catches_up_with_a_time_that_has_lasted),
		with_fixture(
			T10_a_charge_is_the_same_whenever_it_is_reported_across_changes_of_the_half_life),
		with_fixture(a_record_may_lack_what_only_informs_and_have_what_is_unknown),
		with_fixture(an_optional_field_may_be_missing_but_not_wrong),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
