/* Tests the simulator: traces, mappings, replays in each model, and the plot. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

#include "policy/quota.h"
#include "simulator/heap.h"
#include "simulator/plot.h"
#include "simulator/replay.h"
#include "tests/unit/support.h"

#define HOUR INT64_C(3600)
#define JOB_LINE "1 5 -1 60 2 -1 -1 -1 -1 -1 1 7 4 -1 -1 -1 -1 -1"
#define HALVES "[Group g1]\nQuota=50%\n[Group g2]\nQuota=50%\n"
#define CASE_F4                                                                                    \
	"[Group A]\nQuota=30%\n[Group A.Prod]\nQuota=1\n[Group A.Prod.MC]\nQuota=50%\n"            \
	"[Group A.Prod.SC]\nQuota=50%\n[Group B]\nQuota=20%\n[Group C]\nQuota=50%\n"
#define MAP_F4 "g1=A.Prod.MC,g2=A.Prod.SC,g3=B,g4=C"

static const Model models[] = { MODEL_CGQUOTA, MODEL_FLAT, MODEL_FLAT_EXACT };

/* A trace that a test builds, and the results of its replays. */
typedef struct Fixture {
	Trace trace;
	Policy *policy;
	Workload *workload;
	Outcome *outcomes[COUNT_OF(models)];
	Error error;
} Fixture;

static void fixture_clear(Fixture *fixture)
{
	for (size_t i = 0; i < COUNT_OF(models); i++)
		outcome_freep(&fixture->outcomes[i]);
	workload_freep(&fixture->workload);
	policy_unrefp(&fixture->policy);
	free(fixture->trace.jobs);
}

#define AUTO_FIXTURE __attribute__((cleanup(fixture_clear))) Fixture

/* Jobs have one core unless they say otherwise. */
static void submit(Fixture *fixture, size_t count, TraceJob job)
{
	job.cores += job.cores == 0;
	while (count-- > 0)
		APPEND(fixture->trace.jobs, fixture->trace.job_count, job);
}

static int replay(Fixture *fixture, const char *policy, const char *map, uint64_t cores)
{
	fixture->policy = policy_from(policy);
	quota_compute_shares(fixture->policy, (double)cores);

	AUTO(mapping_free) Mapping *mapping = mapping_new(fixture->policy);
	int r = mapping_add(mapping, map ? map : "", &fixture->error);
	if (r >= 0)
		r = workload_new(&fixture->trace, mapping, cores, &fixture->workload,
				 &fixture->error);
	for (size_t i = 0; r >= 0 && i < COUNT_OF(models); i++)
		fixture->outcomes[models[i]] = replay_run(fixture->workload, models[i], NULL, NULL);
	return r;
}

static const Group *group_of(const Fixture *fixture, const char *name)
{
	return policy_find(&fixture->workload->groups.policy, name);
}

static const GroupOutcome *outcome_of(const Fixture *fixture, Model model, const char *name)
{
	return &fixture->outcomes[model]->groups[group_of(fixture, name)->index];
}

static uint64_t held_at(const Fixture *fixture, Model model, const char *name, uint64_t when)
{
	const Group *top = group_of(fixture, name);
	uint64_t cores = 0;

	for (size_t i = 0; i < fixture->workload->job_count; i++) {
		const Submission *job = &fixture->workload->jobs[i];
		uint64_t start = fixture->outcomes[model]->start_seconds[i];
		const Group *group = workload_job_group(fixture->workload, i);

		while (group && group != top)
			group = group->parent;
		if (group && start <= when && when < start + job->run_seconds)
			cores += job->cores;
	}
	return cores;
}

static void F3_shares_hold_whatever_the_head_count(void **state)
{
	AUTO_FIXTURE fixture = { 0 };

	submit(&fixture, 200, (TraceJob){ .group = 1, .user = 1, .run_seconds = HOUR });
	submit(&fixture, 200, (TraceJob){ .group = 1, .user = 2, .run_seconds = HOUR });
	submit(&fixture, 1200, (TraceJob){ .group = 2, .user = 3, .run_seconds = HOUR });
	assert_int_equal(
		replay(&fixture, "[Group g1]\nQuota=25%\n[Group g2]\nQuota=75%\n", NULL, 40), 0);

	for (size_t i = 0; i < COUNT_OF(models); i++) {
		assert_int_equal(held_at(&fixture, models[i], "g1", 20 * HOUR), 10);
		assert_int_equal(held_at(&fixture, models[i], "g2", 20 * HOUR), 30);
		assert_near(outcome_top_level_error(fixture.outcomes[models[i]]), 0);
	}

	/* The first group's two users take five cores each. */
	assert_int_equal(fixture.outcomes[MODEL_CGQUOTA]->start_seconds[204], 0);
	assert_int_equal(fixture.outcomes[MODEL_CGQUOTA]->start_seconds[205], HOUR);
}

/* A is full through MC and B is half used, when SC and B both want the two cores that C frees. */
static void F4_an_idle_subgroup_of_a_full_group_waits(void **state)
{
	AUTO_FIXTURE fixture = { 0 };

	submit(&fixture, 6, (TraceJob){ .group = 1, .run_seconds = 9 * HOUR });
	submit(&fixture, 2, (TraceJob){ .group = 3, .run_seconds = 9 * HOUR });
	submit(&fixture, 10, (TraceJob){ .group = 4, .run_seconds = 9 * HOUR });
	submit(&fixture, 2, (TraceJob){ .group = 4, .run_seconds = HOUR });
	submit(&fixture, 9, (TraceJob){ .group = 2, .submit_seconds = 60, .run_seconds = HOUR });
	submit(&fixture, 9, (TraceJob){ .group = 3, .submit_seconds = 60, .run_seconds = HOUR });
	assert_int_equal(replay(&fixture, CASE_F4, MAP_F4, 20), 0);

	assert_int_equal(held_at(&fixture, MODEL_CGQUOTA, "A", HOUR), 6);
	assert_int_equal(held_at(&fixture, MODEL_CGQUOTA, "B", HOUR), 4);
	assert_int_equal(held_at(&fixture, MODEL_FLAT, "A", HOUR), 8);
	assert_int_equal(held_at(&fixture, MODEL_FLAT_EXACT, "A", HOUR), 8);
}

/* A's quota counts at each of its three levels, and that of the idle SC does too. */
static void oversubscription_gives_a_deep_group_more(void **state)
{
	AUTO_FIXTURE fixture = { 0 };

	submit(&fixture, 50, (TraceJob){ .group = 1, .run_seconds = HOUR });
	submit(&fixture, 50, (TraceJob){ .group = 3, .run_seconds = HOUR });
	submit(&fixture, 50, (TraceJob){ .group = 4, .run_seconds = HOUR });
	assert_int_equal(replay(&fixture, CASE_F4, MAP_F4, 20), 0);

	assert_int_equal(held_at(&fixture, MODEL_FLAT, "A", 0), 18);
	assert_int_equal(held_at(&fixture, MODEL_FLAT_EXACT, "A", 0), 6);
	assert_int_equal(held_at(&fixture, MODEL_CGQUOTA, "A", 0), 6);
}

/* g1 had the only core for ten hours, and g2 for the last two. Both then want it. */
static uint64_t first_group_wins_with(const char *policy)
{
	AUTO_FIXTURE fixture = { 0 };

	submit(&fixture, 1, (TraceJob){ .group = 1, .run_seconds = 10 * HOUR });
	submit(&fixture, 1,
	       (TraceJob){ .group = 2, .submit_seconds = 60, .run_seconds = 2 * HOUR });
	for (int group = 1; group <= 2; group++)
		submit(&fixture, 1,
		       (TraceJob){
			       .group = group, .submit_seconds = 11 * HOUR, .run_seconds = 60 });
	assert_int_equal(replay(&fixture, policy, NULL, 1), 0);
	return held_at(&fixture, MODEL_CGQUOTA, "g1", 12 * HOUR);
}

static void the_order_follows_decayed_charges(void **state)
{
	assert_false(first_group_wins_with(HALVES));
	assert_false(first_group_wins_with("[Defaults]\nHalfLife=infinity\n" HALVES));
	assert_true(first_group_wins_with("[Defaults]\nHalfLife=1h\n" HALVES));
	assert_true(first_group_wins_with(HALVES "ChargeFactor=10\n"));
}

/* For an hour less a minute g1 holds one core that is due to g2, whose job then runs for an hour.
 */
static void the_error_and_the_waits_are_as_defined(void **state)
{
	AUTO_FIXTURE fixture = { 0 };

	submit(&fixture, 2, (TraceJob){ .group = 1, .submit_seconds = 500, .run_seconds = HOUR });
	submit(&fixture, 1, (TraceJob){ .group = 2, .submit_seconds = 530, .run_seconds = HOUR });
	assert_int_equal(replay(&fixture, HALVES, NULL, 2), 0);

	const Outcome *outcome = fixture.outcomes[MODEL_CGQUOTA];
	assert_near(outcome_share_error(outcome, group_of(&fixture, "g2")->index), 59.0 / 180);
	assert_near(outcome_top_level_error(outcome), 2 * 59.0 / 180);
	assert_near(outcome_top_level_net_error(outcome), 2 * 59.0 / 180);
	assert_near(outcome_of(&fixture, MODEL_CGQUOTA, "g1")->mean_wait_seconds, 0);
	assert_near(outcome_of(&fixture, MODEL_CGQUOTA, "g2")->mean_wait_seconds, HOUR - 30);
}

static void a_parent_sums_up_its_subgroups_waits(void **state)
{
	AUTO_FIXTURE fixture = { 0 };

	submit(&fixture, 50, (TraceJob){ .group = 1, .run_seconds = 60 });
	submit(&fixture, 50, (TraceJob){ .group = 2, .run_seconds = 60 });
	assert_int_equal(replay(&fixture, CASE_F4, MAP_F4, 1), 0);

	const GroupOutcome *parent = outcome_of(&fixture, MODEL_CGQUOTA, "A");
	assert_int_equal(parent->job_count, 100);
	assert_near(parent->mean_wait_seconds, 49.5 * 60);
	assert_near(parent->p95_wait_seconds, 94 * 60);
	assert_int_equal(outcome_of(&fixture, MODEL_CGQUOTA, NO_GROUP)->job_count, 0);
}

static char *random_policy(void)
{
	const char *names[] = {
		"g1", "g1.g2", "g1.g2.g3", "g1.g2.g4", "g1.g5", "g6", "g6.g7", "g8"
	};
	char *text = string_copy("");

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		AUTO_FREE char *before = text;
		text = string_format("%s[Group %s]\nQuota=%zu%%\nAcceptSurplus=%s\n", before,
				     names[i], 20 * random_below(4),
				     random_below(4) ? "yes" : "no");
	}
	return text;
}

static void submit_random_jobs(Fixture *fixture)
{
	int64_t now = 0;

	for (int i = 0; i < 60; i++, now += (int64_t)random_below(100))
		submit(fixture, 1,
		       (TraceJob){ .submit_seconds = now,
				   .run_seconds = (int64_t)(random_below(30) * random_below(300)),
				   .cores = (int64_t)(1 + random_below(3) * random_below(4)),
				   .user = (int64_t)random_below(3),
				   .group = (int64_t)random_below(9) });
}

static void check_replay(const Fixture *fixture, Model model)
{
	const Workload *workload = fixture->workload;
	const Outcome *outcome = fixture->outcomes[model];
	double work = 0, in_timelines = 0;

	for (size_t i = 0; i < workload->job_count; i++) {
		const Submission *job = &workload->jobs[i];
		uint64_t start = outcome->start_seconds[i];
		uint64_t cycles = job->run_seconds ? (job->run_seconds - 1) / CYCLE_SECONDS + 1 : 1;

		assert_true(start >= job->submit_seconds && start % CYCLE_SECONDS == 0);
		work += (double)(job->cores * cycles * CYCLE_SECONDS);

		/* Use peaks only when a job starts. */
		for (const Group *group = workload_job_group(workload, i); group;
		     group = group->parent) {
			bool capped = !group_accepts_surplus(group);
			assert_true((double)held_at(fixture, model, group->name, start) <=
				    (capped ? group->pool_share : 1) * (double)workload->cores +
					    1e-6);
		}
	}

	for (size_t i = 0; i < workload->groups.policy.group_count; i++)
		for (size_t bin = 0; outcome->groups[i].timeline && bin < TIMELINE_BINS; bin++)
			in_timelines += outcome->groups[i].timeline[bin].held;
	assert_near(in_timelines, work);
	assert_true(outcome_top_level_net_error(outcome) <=
		    outcome_top_level_error(outcome) + 1e-9);
}

static void every_job_runs_once_within_the_pool_and_the_caps(void **state)
{
	random_seed(1);
	for (int round = 0; round < 150; round++) {
		AUTO_FIXTURE fixture = { 0 };
		AUTO_FREE char *policy = random_policy();

		submit_random_jobs(&fixture);
		assert_int_equal(replay(&fixture, policy, NULL, 4 + random_below(30)), 0);
		assert_int_equal(fixture.workload->job_count +
					 fixture.workload->skipped[SKIP_OVER_POOL] +
					 fixture.workload->skipped[SKIP_OVER_CAP],
				 fixture.trace.job_count);
		for (size_t i = 0; i < COUNT_OF(models); i++)
			check_replay(&fixture, models[i]);
	}
}

static void leaving_out_idle_groups_changes_no_allotment(void **state)
{
	random_seed(2);
	for (int round = 0; round < 300; round++) {
		AUTO_FREE char *text = random_policy();
		AUTO(policy_unref) Policy *policy = policy_from(text);
		bool all[9], busy[9];
		PoolGrant grants[2][9] = { 0 };
		Allocation allocations[2][9] = { 0 };

		for (size_t i = 0; i < 9; i++) {
			all[i] = true;
			busy[i] = random_below(3) == 0;
		}
		Workload pools[] = { { .cores = 100, .groups = subset_of(policy, all) },
				     { .cores = 100, .groups = subset_of(policy, busy) } };
		Group **copies = pools[1].groups.nearest;

		for (size_t i = 0; i < 9; i++)
			if (busy[i])
				grants[0][i].own_demand = grants[1][copies[i]->index].own_demand =
					random_up_to(150);
		for (size_t i = 0; i < 2; i++) {
			pool_divide(&pools[i].groups.policy, 100, grants[i]);
			model_decide(models[round % 3], &pools[i], grants[i], allocations[i]);
		}
		for (size_t i = 0; i < 9; i++)
			if (busy[i])
				assert_within(allocations[1][copies[i]->index].allotted,
					      allocations[0][i].allotted, 1e-6);
		subset_clear(&pools[0].groups);
		subset_clear(&pools[1].groups);
	}
}

static void the_heap_sorts(void **state)
{
	HeapEntry entries[500];
	Heap heap = { entries, 0 };

	for (size_t i = 0; i < COUNT_OF(entries); i++) {
		size_t item = i * 7 % COUNT_OF(entries);
		heap_push(&heap, (double)(item - item % 10), item);
	}
	for (size_t i = 0; i < COUNT_OF(entries); i++)
		assert_int_equal(heap_pop(&heap), i);
}

static void users_go_before_groups_and_the_list_before_names(void **state)
{
	AUTO_FIXTURE fixture = { 0 };

	submit(&fixture, 1, (TraceJob){ .group = 1, .user = 1 });
	submit(&fixture, 2, (TraceJob){ .group = 1, .user = 7 });
	submit(&fixture, 4, (TraceJob){ .group = 2, .user = 1 });
	submit(&fixture, 8, (TraceJob){ .group = -1, .user = -1 });
	assert_int_equal(replay(&fixture,
				"[Group A]\n[Group A.G01]\n[Group u7]\n[Group g2]\n[Group B]\n",
				" g2 = b ", 4),
			 0);

	assert_int_equal(outcome_of(&fixture, MODEL_CGQUOTA, "A.G01")->job_count, 1);
	assert_int_equal(outcome_of(&fixture, MODEL_CGQUOTA, "u7")->job_count, 2);
	assert_int_equal(outcome_of(&fixture, MODEL_CGQUOTA, "B")->job_count, 4);
	assert_int_equal(outcome_of(&fixture, MODEL_CGQUOTA, NO_GROUP)->job_count, 8);
	assert_int_equal(fixture.workload->unmapped, 8);
	assert_null(group_of(&fixture, "g2"));
}

static void a_mapping_that_cannot_work_says_why(void **state)
{
	const struct {
		const char *policy, *map, *message;
	} cases[] = {
		{ "[Group Atlas]\n", NULL, "give --map g4=GROUP" },
		{ "[Group Atlas]\n", "4=Atlas", "Write g4=GROUP" },
		{ "[Group Atlas]\n", "g4", "Write g4=GROUP" },
		{ "[Group Atlas]\n", "g4=Atlaz", "Did you mean Atlas?" },
		{ "[Group Atlas]\n", "g4=Atlas,G4=Atlas", "g4 is mapped twice" },
		{ "[Group g4]\n[Group g4.g4]\n", NULL, "Several groups' names end in g4" },
		{ "[Group g4]\nAcceptSurplus=no\n", NULL, "No job can run: 1 too wide" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FIXTURE fixture = { 0 };

		submit(&fixture, 1, (TraceJob){ .group = 4 });
		assert_true(replay(&fixture, cases[i].policy, cases[i].map, 4) < 0);
		assert_contains(fixture.error.text, cases[i].message);
	}
}

static void jobs_that_cannot_run_are_counted(void **state)
{
	AUTO_FIXTURE fixture = { 0 };

	submit(&fixture, 1, (TraceJob){ .group = 1, .submit_seconds = -1 });
	submit(&fixture, 1, (TraceJob){ .group = 1, .run_seconds = -1 });
	submit(&fixture, 1, (TraceJob){ .group = 1, .cores = -1 });
	submit(&fixture, 2, (TraceJob){ .group = 1, .status = 2 });
	submit(&fixture, 4, (TraceJob){ .group = 1, .cores = 11 });
	submit(&fixture, 5, (TraceJob){ .group = 2, .cores = 6 });
	submit(&fixture, 6, (TraceJob){ .group = 2, .cores = 5, .run_seconds = UINT32_MAX });
	assert_int_equal(replay(&fixture, HALVES "AcceptSurplus=no\n", NULL, 10), 0);

	assert_int_equal(fixture.workload->skipped[SKIP_INCOMPLETE], 3);
	assert_int_equal(fixture.workload->skipped[SKIP_PARTIAL], 2);
	assert_int_equal(fixture.workload->skipped[SKIP_OVER_POOL], 4);
	assert_int_equal(fixture.workload->skipped[SKIP_OVER_CAP], 5);
	assert_int_equal(fixture.workload->job_count, 6);
}

static void a_trace_may_be_untidy(void **state)
{
	AUTO(trace_free) Trace *trace = NULL;
	Error error;

	write_scratch("t.swf", "\xef\xbb\xbf; Version: 2.2\r\n\r\n  " JOB_LINE "\r\n ; more\n"
			       "2\t3 0 9.5 -1 -1.00 -1 8 -1 -1 -1.0 -1 2 -1 -1 -1 -1 -1");
	assert_int_equal(trace_read(scratch_path("t.swf"), &trace, &error), 0);

	const TraceJob expected[] = { { 5, 3, 10, 8, -1, -1, 2 }, { 3, 5, 60, 2, 1, 7, 4 } };
	assert_int_equal(trace->job_count, COUNT_OF(expected));
	assert_memory_equal(trace->jobs, expected, sizeof(expected));
}

static Trace *trace_from(const char *text)
{
	Trace *trace = NULL;
	Error error;

	write_scratch("t.swf", text);
	if (trace_read(scratch_path("t.swf"), &trace, &error) < 0)
		fail_msg("%s", error.text);
	return trace;
}

static void I4_any_mix_of_line_ends_gives_the_same_jobs(void **state)
{
	static const char *const ends[] = { "\r", "\n", "\r\n" };

	random_seed(4);
	for (size_t round = 0; round < 30; round++) {
		AUTO_FREE char *text = string_format(
			"; Version: 2.2%s" JOB_LINE "%s; more%s" JOB_LINE "%s", ends[round % 3],
			ends[random_below(3)], ends[random_below(3)], ends[random_below(3)]);
		AUTO(trace_free) Trace *trace = trace_from(text);

		assert_int_equal(trace->job_count, 2);
		assert_int_equal(trace->jobs[1].line, 4);
		assert_int_equal(trace->unreadable_count, 0);
	}
}

static void lines_that_cannot_be_read_are_counted_and_the_first_is_named(void **state)
{
	AUTO(trace_free)
	Trace *trace = trace_from("# JobID SubmitTime\n"
				  "id submit wait run a b c d e f g user group h i j k l\n" JOB_LINE
				  " {12,13} q_2w 1:ppn=12\n"
				  "2 6 0 1e+05 1 -1 -1 -1 -1 -1 1 7 4 -1 -1 -1 -1 -1\n"
				  "3 7 0 -25 1 -1 -1 -1 -1 -1 1 7 4 -1 -1 -1 -1 -1\n"
				  "4 8 0 60 1 -1 -");

	assert_int_equal(trace->job_count, 3);
	assert_int_equal(trace->jobs[1].run_seconds, 100000);
	assert_int_equal(trace->jobs[2].run_seconds, -1);
	assert_int_equal(trace->unreadable_count, 1);
	assert_contains(trace->first_unreadable.text, "t.swf:6: the line has 7 fields");
}

#define JOB_OF(user, group) "1 5 -1 60 1 -1 -1 -1 -1 -1 1 " user " " group " -1 -1 -1 -1 -1\n"

/* The fixture borrows the names. */
static void submit_trace(Fixture *fixture, const Trace *trace)
{
	for (size_t i = 0; i < trace->job_count; i++)
		submit(fixture, 1, trace->jobs[i]);
	fixture->trace.names = trace->names;
}

static void users_and_groups_may_have_names(void **state)
{
	AUTO(trace_free)
	Trace *trace = trace_from(JOB_OF("U2S1", "G1") JOB_OF("ann", "ATLAS") JOB_OF(
		"ann", "cms.prod") JOB_OF("Ben", "ATLAS") JOB_OF("atlas", "lhcb"));
	AUTO_FIXTURE fixture = { 0 };

	submit_trace(&fixture, trace);
	assert_int_equal(
		replay(&fixture,
		       "[Group g1]\n[Group Atlas]\n[Group CMS]\n[Group CMS.Prod]\n[Group B]\n",
		       "u:ben=B", 4),
		0);
	const char *const groups[] = { "g1", "Atlas", "CMS.Prod", "B", NO_GROUP };
	for (size_t i = 0; i < COUNT_OF(groups); i++)
		assert_string_equal(workload_job_group(fixture.workload, i)->name, groups[i]);
}

static void I3_a_trace_without_users_and_groups_is_replayed(void **state)
{
	const char *const cases[][2] = { { NULL, NO_GROUP }, { "g-1=g2", "g2" } };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FIXTURE fixture = { 0 };

		submit(&fixture, 3, (TraceJob){ .user = -1, .group = -1, .run_seconds = HOUR });
		assert_int_equal(replay(&fixture, HALVES, cases[i][0], 4), 0);
		assert_int_equal(held_at(&fixture, MODEL_CGQUOTA, cases[i][1], 0), 3);
		assert_int_equal(fixture.workload->anonymous, cases[i][0] ? 0 : 3);
	}
}

static void I3_the_advice_for_an_unmapped_trace_works(void **state)
{
	const char *const cases[][2] = {
		{ JOB_OF("-1", "-1") JOB_OF("34", "-1"), "u34=" },
		{ JOB_OF("34", "-1") JOB_OF("34", "9"), "g9=" },
		{ "1 0 -1 -1 1 -1 -1 -1 -1 -1 1 1 8 -1 -1 -1 -1 -1\n" JOB_OF("1", "9"), "g9=" },
		{ JOB_OF("ann", "Wren"), "g:wren=" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO(trace_free) Trace *trace = trace_from(cases[i][0]);
		AUTO_FREE char *map = string_format("%sA", cases[i][1]);
		AUTO_FIXTURE before = { 0 };
		AUTO_FIXTURE after = { 0 };

		submit_trace(&before, trace);
		assert_int_equal(replay(&before, "[Group A]\n", NULL, 4), -ENOENT);
		assert_contains(before.error.text, cases[i][1]);
		submit_trace(&after, trace);
		assert_int_equal(replay(&after, "[Group A]\n", map, 4), 0);
		assert_int_equal(outcome_of(&after, MODEL_CGQUOTA, "A")->job_count, 1);
	}
}

static void a_bad_trace_is_refused_with_its_line(void **state)
{
	AUTO_FREE char *endless = string_format(";%1100000s\n", "");
	const char *const cases[][2] = {
		{ "; nothing\n", "t.swf: the trace has no jobs" },
		{ JOB_LINE "\n1,2,3\n4,5,6\n", "t.swf:2: the line has 1 field." },
		{ "1 5 -1 1h 2 -1 -1 -1 -1 -1 1 7 4 -1 -1 -1 -1 -1",
		  "field 4 (run time) is \"1h\"" },
		{ "1 4294967296 -1 6 2 -1 -1 -1 -1 -1 1 7 4 -1 -1 -1 -1 -1",
		  "field 2 (submit time)" },
		{ "1 5 -1 nan 2 -1 -1 -1 -1 -1 1 7 4 -1 -1 -1 -1 -1", "field 4 (run time)" },
		{ endless, "over 1 MiB" },
	};
	Trace *trace = NULL;
	Error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		write_scratch("t.swf", cases[i][0]);
		assert_true(trace_read(scratch_path("t.swf"), &trace, &error) < 0);
		assert_contains(error.text, cases[i][1]);
	}
	assert_int_equal(trace_read(scratch_path("absent"), &trace, &error), -ENOENT);
	assert_int_equal(trace_read("/", &trace, &error), -EISDIR);
	assert_int_equal(trace_read("/dev/zero", &trace, &error), -EILSEQ);
}

static void a_gzipped_trace_must_be_whole(void **state)
{
	AUTO(trace_free) Trace *trace = NULL;
	const char *path = scratch_path("t.swf.gz");
	gzFile file = gzopen(path, "w");
	struct stat status;
	Error error;

	for (int i = 0; i < 100; i++)
		gzputs(file, JOB_LINE "\n");
	assert_int_equal(gzclose(file), Z_OK);
	assert_int_equal(trace_read(path, &trace, &error), 0);
	assert_int_equal(trace->job_count, 100);

	assert_int_equal(stat(path, &status), 0);
	assert_int_equal(truncate(path, status.st_size - 10), 0);
	assert_int_equal(trace_read(path, &trace, &error), -EBADMSG);
}

static void the_plot_escapes_text_and_shows_the_largest_groups(void **state)
{
	AUTO_FIXTURE fixture = { 0 };
	AUTO_FREE char *policy = string_copy("");
	TextStream stream;

	submit(&fixture, 1, (TraceJob){ .group = -1, .run_seconds = 99 * HOUR });
	for (int i = 1; i <= 50; i++) {
		AUTO_FREE char *before = policy;
		policy = string_format("%s[Group g%d]\n", before, i);
		submit(&fixture, 1, (TraceJob){ .group = i, .run_seconds = i * HOUR });
	}
	assert_int_equal(replay(&fixture, policy, NULL, 100), 0);

	plot_write(text_stream_open(&stream), "a&b\x01", fixture.outcomes[MODEL_CGQUOTA],
		   fixture.outcomes[MODEL_FLAT]);
	AUTO_FREE char *svg = text_stream_close(&stream);
	assert_contains(svg, ">a&#38;b?: 51 jobs on 100 cores<");
	assert_contains(svg, ">&#60;none&#62;<");
	assert_contains(svg, "the largest 40 of 51 groups");
	assert_contains(svg, ">g12<");
	assert_null(strstr(svg, ">g11<"));
	assert_null(strstr(svg, "nan"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(F3_shares_hold_whatever_the_head_count),
		cmocka_unit_test(F4_an_idle_subgroup_of_a_full_group_waits),
		cmocka_unit_test(oversubscription_gives_a_deep_group_more),
		cmocka_unit_test(the_order_follows_decayed_charges),
		cmocka_unit_test(the_error_and_the_waits_are_as_defined),
		cmocka_unit_test(a_parent_sums_up_its_subgroups_waits),
		cmocka_unit_test(every_job_runs_once_within_the_pool_and_the_caps),
		cmocka_unit_test(leaving_out_idle_groups_changes_no_allotment),
		cmocka_unit_test(the_heap_sorts),
		cmocka_unit_test(users_go_before_groups_and_the_list_before_names),
		cmocka_unit_test(a_mapping_that_cannot_work_says_why),
		cmocka_unit_test(jobs_that_cannot_run_are_counted),
		cmocka_unit_test(a_trace_may_be_untidy),
		cmocka_unit_test(I4_any_mix_of_line_ends_gives_the_same_jobs),
		cmocka_unit_test(lines_that_cannot_be_read_are_counted_and_the_first_is_named),
		cmocka_unit_test(users_and_groups_may_have_names),
		cmocka_unit_test(I3_a_trace_without_users_and_groups_is_replayed),
		cmocka_unit_test(I3_the_advice_for_an_unmapped_trace_works),
		cmocka_unit_test(a_bad_trace_is_refused_with_its_line),
		cmocka_unit_test(a_gzipped_trace_must_be_whole),
		cmocka_unit_test(the_plot_escapes_text_and_shows_the_largest_groups),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
