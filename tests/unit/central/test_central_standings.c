/* Tests the ranking, the admin's commands and the feed's lease. */
#include <errno.h>

#include "tests/unit/central/support.h"

#define POLICY                                                                                     \
	"[Defaults]\nHalfLife=infinity\nPoolCores=150\n"                                           \
	"[Group A]\nQuota=60%\nAcceptSurplus=no\n[Group A.Sub]\nQuota=50%\n[Group B]\nQuota=40%\n"

static void bill(const char *group, const char *user, uint64_t cpus, bool finished)
{
	static uint64_t id;
	Record record = job_after(++id, 100, finished);

	TEXT_COPY(record.group, group);
	TEXT_COPY(record.user, user);
	record.cpus = cpus;
	report_one(&record);
}

static const json_t *user(const char *name)
{
	return row_with(ask(PATH_STANDINGS, NULL), "users", "user", name);
}

static const json_t *group(const char *name)
{
	return row_with(ask(PATH_STANDINGS, NULL), "groups", "name", name);
}

static void each_row_has_its_share_its_use_and_the_reason_for_its_rank(void **state)
{
	use_policy(POLICY);
	bill("A.Sub", "alice", 6, true);
	bill("A.Sub", "bob", 3, true);
	bill("B", "carol", 1, true);

	assert_near(json_number_at(group("A"), "standing"), 1.5);
	assert_string_equal(json_text_at(group("A"), "reason"),
			    "has used 1.50 times its share, and B only 0.25");
	assert_contains(json_text_at(group("A.Sub"), "reason"), "the own jobs of A only 0.00");
	assert_contains(json_text_at(group(NO_GROUP), "reason"), "no quota");
	assert_near(json_number_at(user("alice"), "pool_share"), 0.15);
	assert_near(json_number_at(user("alice"), "usage_share"), 0.6);
	assert_near(json_number_at(user("alice"), "rank"), 3);
	assert_string_equal(json_text_at(user("alice"), "reason"), "has used more than bob");
}

static void a_close_standing_is_not_explained_by_two_equal_figures(void **state)
{
	use_policy(
		"[Defaults]\nHalfLife=infinity\n[Group A]\nQuota=50.01%\n[Group B]\nQuota=49.99%\n");
	bill("A", "alice", 1, true);
	bill("B", "bob", 1, true);
	assert_string_equal(json_text_at(group("B"), "reason"),
			    "has used 1.00 times its share, and A slightly less");
}

static void F5_a_factor_reads_back_at_once_and_splits_the_share(void **state)
{
	use_policy(POLICY);
	ask(PATH_FACTOR, json_pack("{ss sf}", "user", "bob", "factor", 0.25));
	assert_near(json_number_at(user("bob"), "factor"), 0.25);

	bill("B", "alice", 1, true);
	bill("B", "bob", 3, true);
	assert_near(json_number_at(user("bob"), "rank"), 1);
	assert_near(json_number_at(user("bob"), "pool_share"), 0.32);
	assert_contains(json_text_at(user("alice"), "reason"), "higher factor than bob");

	ask(PATH_FACTOR, json_pack("{ss sf}", "user", "bob", "factor", 1.0));
	assert_near(json_number_at(user("bob"), "rank"), 2);
	refusal(-EINVAL, PATH_FACTOR, json_pack("{ss sf}", "user", "bob", "factor", 0.0));
	refusal(-EINVAL, PATH_FACTOR, json_pack("{ss sf}", "user", "a\nb", "factor", 2.0));
}

static void F5_a_reset_reads_back_at_once_and_leaves_the_usage(void **state)
{
	Record running = job_after(1000, 100, false);

	use_policy(POLICY);
	report_one(&running);
	bill("A.Sub", "bob", 1, true);
	bill("B", "bob", 1, true);
	bill(NO_GROUP, "carol", 1, true);

	ask(PATH_RESET, json_pack("{ss}", "user", "alice"));
	assert_near(json_number_at(user("alice"), "decayed_core_seconds"), 0);
	running = job_after(1000, 130, false);
	report_one(&running);
	assert_near(json_number_at(user("alice"), "decayed_core_seconds"), 30);

	ask(PATH_RESET, json_pack("{ss}", "group", "a"));
	assert_near(json_number_at(group("A"), "decayed_core_seconds"), 0);
	ask(PATH_RESET, json_pack("{ss}", "group", NO_GROUP));
	assert_near(json_number_at(user("carol"), "decayed_core_seconds"), 0);
	assert_near(json_number_at(group("B"), "decayed_core_seconds"), 100);
	ask(PATH_RESET, json_pack("{sb}", "all", true));
	assert_near(json_number_at(group("B"), "decayed_core_seconds"), 0);

	assert_near(total("charged_core_seconds"), 430);
	assert_contains(refusal(-ENOENT, PATH_RESET, json_pack("{ss}", "user", "bib")),
			"no charge");
	refusal(-EINVAL, PATH_RESET, NULL);
}

static void F5_the_cap_that_binds_a_user_is_named(void **state)
{
	use_policy(POLICY);
	bill("A.Sub", "alice", 89, false);
	assert_true(json_is_null(json_object_get(user("alice"), "capped_by")));
	bill("A.Sub", "alice", 1, false);
	assert_string_equal(json_text_at(user("alice"), "capped_by"), "A");
	assert_near(json_number_at(user("alice"), "running_cores"), 90);
}

static void the_charges_of_a_dropped_group_stay_with_its_parent(void **state)
{
	bill("a.dropped", "alice", 1, true);
	assert_near(json_number_at(group("A"), "decayed_core_seconds"), 100);
}

static json_t *feed_of(const char *holder, const char *slot)
{
	json_t *request = json_pack("{ss si}", "holder", holder, "lease_seconds", 60);

	if (slot)
		json_object_set_new(request, "releases",
				    json_pack("[{ss si}]", "slot", slot, "claimed", 7));
	return request;
}

static size_t releases_for(const char *slot)
{
	Record record = job_after(1, 10, false);

	TEXT_COPY(record.slot, slot);
	return json_array_size(
		json_object_get(report(json_pack("[o]", record_to_json(&record))), "releases"));
}

static void one_feed_holds_the_lease_and_its_orders_end_with_it(void **state)
{
	ask(PATH_FEED, feed_of("cm1", "slot1_2@n1"));
	assert_contains(refusal(-EBUSY, PATH_FEED, feed_of("cm2", "slot1@n2")), "cm1 feeds");
	ask(PATH_FEED, feed_of("cm1", NULL));
	assert_int_equal(releases_for("slot1_1@n1"), 1);
	assert_int_equal(releases_for("slot1@n2"), 0);

	fixture.now_usec += SECONDS(61);
	assert_int_equal(releases_for("slot1_1@n1"), 0);
	assert_string_equal(json_text_at(json_object_get(ask(PATH_NODES, NULL), "feed"), "state"),
			    "stopped");
	ask(PATH_FEED, feed_of("cm2", NULL));
	assert_int_equal(releases_for("slot1_1@n1"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_fixture(each_row_has_its_share_its_use_and_the_reason_for_its_rank),
		with_fixture(a_close_standing_is_not_explained_by_two_equal_figures),
		with_fixture(F5_a_factor_reads_back_at_once_and_splits_the_share),
		with_fixture(F5_a_reset_reads_back_at_once_and_leaves_the_usage),
		with_fixture(F5_the_cap_that_binds_a_user_is_named),
		with_fixture(the_charges_of_a_dropped_group_stay_with_its_parent),
		with_fixture(one_feed_holds_the_lease_and_its_orders_end_with_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
