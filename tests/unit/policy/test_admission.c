#include <errno.h>

#include "policy/job/admission.h"
#include "tests/unit/support.h"

static const char policy_text[] =
	"[Defaults]\nMaxRuntime=1h\nRunUsers=@atlas\n"
	"[Group LongJobs]\nQuota=75%\nMaxRuntime=infinity\nMembers=*\n"
	"[Group Atlas]\nMembers=alice dave@CERN.ch @atlas\nChargeFactor=2\nNiceChargeFactor=0.25\n"
	"[Group Atlas.Prod]\n";

/* carol is in atlas, and the directory is down for erin. */
static int made_up_directory(const char *user, const char *group, Error *error)
{
	if (text_equal(user, "erin")) {
		error_format(error, "the directory is down");
		return -EAGAIN;
	}
	return text_equal(user, "carol") && text_equal(group, "atlas");
}

static int set_up(void **state)
{
	*state = policy_from(policy_text);
	return 0;
}

static int tear_down(void **state)
{
	policy_unref(*state);
	return 0;
}

static void F1_the_group_comes_from_the_name_that_the_negotiator_charges(void **state)
{
	const struct {
		const char *name, *group;
		bool nice;
	} cases[] = {
		{ "LongJobs.alice", "LongJobs", false },
		{ "longjobs.alice@pool.example.org", "LongJobs", false },
		{ "nice-user.LongJobs.alice@pool.example.org", "LongJobs", true },
		{ "nice-user.alice", NO_GROUP, true },
		{ "LongJobs.nice-user.first.last@pool", "LongJobs", true },
		{ "LongJobs.nice-user", "LongJobs", false },
		{ "LongJobs", NO_GROUP, false },
		{ "LongJobs@pool.example.org", NO_GROUP, false },
		{ "", NO_GROUP, false },
		{ ".alice", NO_GROUP, false },
		{ "LongJobsX.alice", NO_GROUP, false },
		{ "Long.alice", NO_GROUP, false },
		{ "x.LongJobs.alice", NO_GROUP, false },
		{ "<none>.alice", NO_GROUP, false },
		{ "Atlas.Prod", "Atlas", false },
		{ "Atlas.Prod.alice", "Atlas.Prod", false },
		{ "Atlas.Prod.undeclared.first.last", "Atlas.Prod", false },
		{ "Atlas.Production.alice", "Atlas", false },
		{ "Atlas.alice@a@b.c", "Atlas", false },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		bool nice;
		assert_string_equal(resolve_accounting_group(*state, cases[i].name, &nice)->name,
				    cases[i].group);
		assert_int_equal(nice, cases[i].nice);
	}
}

static int decide(const Policy *policy, const char *user, Request request, Placement *placement,
		  Error *error)
{
	request.requested_runtime_usec =
		request.requested_runtime_usec ? request.requested_runtime_usec : USEC_INFINITY;
	assert_int_equal(owner_parse(user, "pool.test", &request.owner, error), 0);
	return admission_decide(policy, &request, made_up_directory, placement, error);
}

static void membership_is_inherited_and_bare_names_are_local(void **state)
{
	const struct {
		const char *user;
		int result;
	} cases[] = {
		{ "alice", 0 },
		{ "alice@POOL.test", 0 },
		{ "Alice", -EACCES },
		{ "alice@elsewhere", -EACCES },
		{ "bob", -EACCES },
		{ "carol", 0 },
		{ "carol@elsewhere", -EACCES },
		{ "dave@cern.CH", 0 },
		{ "dave", -EACCES },
		{ "dave@cern.ch@pool.test", -EACCES },
		{ "erin", -EAGAIN },
	};
	Placement placement;
	Error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(decide(*state, cases[i].user, (Request){ .group = "atlas.prod" },
					&placement, &error),
				 cases[i].result);
}

static void a_long_name_never_cuts_the_domain_short(void **state)
{
	AUTO_FREE char *name = string_format("%0*d", NAME_SIZE - (int)strlen("@pool.test"), 0);
	Owner owner;
	Error error;

	assert_int_equal(owner_parse(name, "pool.test", &owner, &error), -EINVAL);
	assert_contains(error.text, "is too long");
	assert_int_equal(owner_parse(name + 1, "pool.test", &owner, &error), 0);
	assert_true(owner.local);
}

static void the_user_in_the_name_gives_no_membership(void **state)
{
	Placement placement;
	Error error;

	assert_int_equal(decide(*state, "bob", (Request){ .accounting_group = "Atlas.alice" },
				&placement, &error),
			 -EACCES);
	assert_contains(error.text, "bob is not a member of group Atlas");
}

static void a_bare_group_name_must_be_declared(void **state)
{
	Placement placement;
	Error error;

	assert_int_equal(
		decide(*state, "alice", (Request){ .group = "Atlas.Prood" }, &placement, &error),
		-ENOENT);
	assert_contains(error.text, "Did you mean Atlas.Prod?");
}

static void L2_a_wish_only_tightens(void **state)
{
	Placement placement;
	Error error;

	decide(*state, "bob", (Request){ .requested_runtime_usec = USEC_PER_DAY }, &placement,
	       &error);
	assert_int_equal(placement.limits.max_runtime_usec, USEC_PER_HOUR);
	decide(*state, "bob",
	       (Request){ .group = "LongJobs", .requested_runtime_usec = USEC_PER_DAY }, &placement,
	       &error);
	assert_int_equal(placement.limits.max_runtime_usec, USEC_PER_DAY);
}

static void a_nice_job_pays_both_factors(void **state)
{
	Placement placement;
	Error error;

	decide(*state, "alice", (Request){ .group = "Atlas.Prod" }, &placement, &error);
	assert_near(placement.charge_factor, 2);
	decide(*state, "alice", (Request){ .group = "Atlas.Prod", .nice = true }, &placement,
	       &error);
	assert_near(placement.charge_factor, 0.5);
}

static void run_users_is_a_list_of_members(void **state)
{
	Error error;

	assert_int_equal(admission_check_run_user(*state, &(Owner){ "carol", "", true },
						  made_up_directory, &error),
			 0);
	assert_int_equal(admission_check_run_user(*state, &(Owner){ "bob", "", true },
						  made_up_directory, &error),
			 -EACCES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(F1_the_group_comes_from_the_name_that_the_negotiator_charges),
		cmocka_unit_test(membership_is_inherited_and_bare_names_are_local),
		cmocka_unit_test(a_long_name_never_cuts_the_domain_short),
		cmocka_unit_test(the_user_in_the_name_gives_no_membership),
		cmocka_unit_test(a_bare_group_name_must_be_declared),
		cmocka_unit_test(L2_a_wish_only_tightens),
		cmocka_unit_test(a_nice_job_pays_both_factors),
		cmocka_unit_test(run_users_is_a_list_of_members),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
