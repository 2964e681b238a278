#include "policy/job/lifecycle.h"
#include "tests/unit/support.h"

#define MINUTES(count) ((count)*USEC_PER_MINUTE)
#define ADMITTED_USEC MINUTES(1000)
#define RANDOM_JOBS 3000
#define STEPS_PER_JOB 40

/* A job's state, with the facts that the agent would gather about it. */
typedef struct TestJob {
	Record record;
	SavedState saved;
	JobFacts facts;
} TestJob;

static const JobActivity computing = { .populated = true, .payload_running = true };
static const JobActivity suspended = { .populated = true,
				       .payload_running = true,
				       .suspended = true };
static const JobActivity before_payload = { .populated = true, .helpers_running = true };
static const JobActivity sending_files = { .populated = true, .payload_done = true };
static const JobActivity after_payload = { .populated = true,
					   .payload_done = true,
					   .helpers_running = true };

static TestJob command(void)
{
	return (TestJob){
		.record = { .node_cores = 8 },
		.saved = { .limits = { .max_runtime_usec = MINUTES(60),
				       .max_cpu_usec = USEC_INFINITY,
				       .transfer_grace_usec = MINUTES(10) },
			   .clock.admitted_usec = ADMITTED_USEC },
		.facts = { .now = ADMITTED_USEC, .activity = computing, .leader_running = true },
	};
}

static TestJob htcondor_job(void)
{
	TestJob job = command();

	TEXT_COPY(job.record.slot, "slot1_1");
	return job;
}

static void pass_time(TestJob *job, uint64_t usec)
{
	job->facts.now += usec;
	job->facts.payload_age_usec += usec;
}

static JobActions step(TestJob *job)
{
	JobFacts *facts = &job->facts;

	facts->changed_usec = facts->now;
	if (!facts->activity.payload_running)
		facts->payload_age_usec = 0;

	JobActions actions = lifecycle_step(&job->record, &job->saved, facts);
	if (actions.kill && facts->killed_usec == 0)
		facts->killed_usec = facts->now;
	return actions;
}

static JobActions step_after(TestJob *job, uint64_t usec)
{
	pass_time(job, usec);
	return step(job);
}

static bool harms(JobActions actions)
{
	return actions.stopped || actions.freeze_payload || actions.freeze_helpers || actions.kill;
}

static void a_command_is_warned_once_and_killed_at_its_limit(void **state)
{
	TestJob job = command();

	job.saved.limits.warn_before_usec = MINUTES(5);
	assert_int_equal(step(&job).review_at_usec, ADMITTED_USEC + MINUTES(55));
	assert_true(step_after(&job, MINUTES(55)).warn);
	assert_false(step_after(&job, MINUTES(5) - 1).warn);
	assert_int_equal(job.record.state, JOB_RUNNING);

	JobActions at_limit = step_after(&job, 1);
	assert_true(at_limit.stopped && at_limit.kill && at_limit.save && !at_limit.overdue);
	job.facts.activity = (JobActivity){ 0 };
	assert_true(step(&job).finished);
	assert_int_equal(job.record.end_reason, END_RUNTIME_LIMIT);
}

static void an_htcondor_job_is_frozen_and_killed_only_if_no_hold_comes(void **state)
{
	TestJob job = htcondor_job();

	JobActions at_limit = step_after(&job, MINUTES(60));
	assert_true(at_limit.stopped && at_limit.freeze_payload && !at_limit.kill);
	assert_int_equal(at_limit.review_at_usec, job.facts.now + KILL_AFTER_USEC);
	assert_false(step_after(&job, KILL_AFTER_USEC - 1).kill);

	JobActions overdue = step_after(&job, 1);
	assert_true(overdue.kill && overdue.overdue);
	assert_false(step_after(&job, 1).overdue);
}

static void a_payload_that_may_not_have_reached_exec_is_frozen_later(void **state)
{
	TestJob job = htcondor_job();

	/* This job has used much CPU time, and restarts after a checkpoint just at its limit. */
	pass_time(&job, MINUTES(60));
	job.facts.cpu_usec = MINUTES(59);
	job.facts.payload_age_usec = SECONDS(0.25);

	JobActions early = step(&job);
	assert_true(early.stopped && !early.freeze_payload);
	assert_int_equal(early.review_at_usec, job.facts.now + SECONDS(0.75));
	assert_true(step_after(&job, SECONDS(0.75)).freeze_payload);
}

static void a_freeze_needs_no_wait_without_a_starter_or_for_a_job_that_resists(void **state)
{
	assert_int_equal(freeze_delay_usec(true, 0, false), SECONDS(1));
	assert_int_equal(freeze_delay_usec(true, 0, true), 0);
	assert_int_equal(freeze_delay_usec(false, 0, false), 0);
}

static void a_PreCmd_is_frozen_and_an_empty_payload_is_not(void **state)
{
	TestJob job = htcondor_job();

	job.facts.activity = before_payload;
	JobActions actions = step_after(&job, MINUTES(60));
	assert_true(actions.freeze_helpers && !actions.freeze_payload && !actions.kill);
}

static void the_kill_waits_while_a_date_step_stalls_the_startd(void **state)
{
	TestJob job = htcondor_job();
	DateSteps *steps = &job.facts.date_steps;

	step_after(&job, MINUTES(60));
	date_steps_update(steps, MINUTES(5000), job.facts.now);
	pass_time(&job, MINUTES(19));
	date_steps_update(steps, MINUTES(4000), job.facts.now);
	assert_false(step(&job).kill);

	/* By now HTCondor's master has restarted the startd. */
	pass_time(&job, KILL_AFTER_USEC);
	date_steps_update(steps, MINUTES(4002), job.facts.now);
	assert_true(step(&job).kill);
}

static void what_the_first_process_leaves_behind_is_killed(void **state)
{
	TestJob job = htcondor_job();

	job.facts.leader_running = false;
	assert_true(step_after(&job, MINUTES(1)).kill);
	assert_int_equal(job.record.end_reason, END_EXITED);
}

static void a_task_that_cannot_be_killed_is_given_up(void **state)
{
	TestJob job = command();

	lifecycle_stop(&job.record, &job.saved, END_KILLED, job.facts.now);
	assert_int_equal(step(&job).review_at_usec, ADMITTED_USEC + GIVE_UP_AFTER_USEC);
	assert_false(step_after(&job, GIVE_UP_AFTER_USEC - 1).finished);
	assert_true(step_after(&job, 1).finished);
	assert_int_equal(job.record.end_reason, END_KILLED);
}

static void a_suspension_moves_the_deadline_by_the_time_that_the_job_did_not_run(void **state)
{
	TestJob job = htcondor_job();

	job.facts.activity = suspended;
	assert_int_equal(step_after(&job, MINUTES(10)).review_at_usec, USEC_INFINITY);

	/* Between two steps the job ran for five minutes, and was suspended again. */
	pass_time(&job, MINUTES(500));
	job.facts.resumed_usec = job.facts.now - MINUTES(5);
	JobActions both = step(&job);
	assert_true(both.resumed && both.suspended);

	job.facts.resumed_usec = 0;
	job.facts.activity = computing;
	JobActions resumed = step_after(&job, MINUTES(500));
	assert_int_equal(resumed.review_at_usec, job.facts.now + MINUTES(45));
}

static void what_bpf_has_stopped_is_stopped_even_during_a_pause(void **state)
{
	TestJob job = command();

	job.facts.paused = true;
	job.facts.stopped_at = END_CPU_LIMIT;
	assert_true(step(&job).kill);
	assert_int_equal(job.record.end_reason, END_CPU_LIMIT);
}

static void a_job_that_was_stopped_and_ended_in_an_outage_keeps_its_reason(void **state)
{
	TestJob job = htcondor_job();

	job.facts = (JobFacts){ .now = MINUTES(2000), .stopped_at = END_RUNTIME_LIMIT };
	assert_true(step(&job).finished);
	assert_int_equal(job.record.end_reason, END_RUNTIME_LIMIT);
}

static uint64_t random_usec(uint64_t most_usec)
{
	return (uint64_t)random_up_to((double)most_usec);
}

static bool one_in(size_t count)
{
	return random_below(count) == 0;
}

static TestJob random_job(void)
{
	TestJob job = one_in(3) ? command() : htcondor_job();

	job.saved.limits = (Limits){
		.max_runtime_usec = 1 + random_usec(MINUTES(60)),
		.max_cpu_usec = one_in(2) ? USEC_INFINITY : 1 + random_usec(MINUTES(60)),
		.warn_before_usec = one_in(2) ? 0 : random_usec(MINUTES(10)),
		.transfer_grace_usec = random_usec(MINUTES(10)),
	};
	return job;
}

/* The first process keeps running, and BPF stops nothing. */
static void change_at_random(TestJob *job)
{
	const JobActivity activities[] = { computing, suspended, before_payload, sending_files,
					   after_payload };
	uint64_t usec = random_usec(one_in(2) ? SECONDS(2) : MINUTES(5));

	pass_time(job, usec);
	job->facts.cpu_usec += random_usec(2 * usec);
	if (job_kind_of(&job->record)->has_starter && one_in(2))
		job->facts.activity = activities[random_below(COUNT_OF(activities))];
}

/* This also changes all that is left out above. */
static void upset_at_random(TestJob *job)
{
	JobFacts *facts = &job->facts;

	change_at_random(job);
	facts->paused = one_in(5);
	facts->resists_stop = one_in(5);
	facts->leader_running = facts->leader_running && !one_in(60);
	if (one_in(60))
		facts->stopped_at = one_in(2) ? END_RUNTIME_LIMIT : END_CPU_LIMIT;
	if (one_in(60))
		facts->activity = (JobActivity){ 0 };
	if (one_in(60) && !lifecycle_is_ending(&job->record))
		lifecycle_stop(&job->record, &job->saved, END_KILLED, facts->now);
}

static void a_job_is_stopped_only_past_a_limit_and_always_past_the_grace(void **state)
{
	random_seed(1);
	for (int i = 0; i < RANDOM_JOBS; i++) {
		TestJob job = random_job();
		const Limits *limits = &job.saved.limits;
		const JobActivity *activity = &job.facts.activity;
		uint64_t runtime_usec = 0;

		while (job.record.state != JOB_STOPPING) {
			uint64_t before = job.facts.now;
			bool was_suspended = activity->suspended;

			change_at_random(&job);
			runtime_usec += was_suspended ? 0 : job.facts.now - before;

			uint64_t grace = activity->payload_done ? limits->transfer_grace_usec : 0;
			bool is_past = runtime_usec >= limits->max_runtime_usec + grace ||
				       job.facts.cpu_usec >= usec_add(limits->max_cpu_usec, grace);
			bool runs_user_code =
				activity->payload_running || activity->helpers_running;
			assert_int_equal(harms(step(&job)), is_past && runs_user_code);
		}
	}
}

static void observe_mode_and_a_pause_never_stop_or_warn_a_job(void **state)
{
	int observed_jobs = 0;

	random_seed(2);
	for (int i = 0; i < RANDOM_JOBS; i++) {
		TestJob job = random_job();
		int observations = 0;

		job.saved.limits.observe = one_in(2);
		job.facts.paused = !job.saved.limits.observe;
		for (int j = 0; j < STEPS_PER_JOB; j++) {
			change_at_random(&job);
			JobActions actions = step(&job);
			assert_false(harms(actions) || actions.warn);
			observations += actions.observed;
		}
		assert_int_equal(observations, job.record.observed != END_NONE);
		observed_jobs += observations;
	}
	assert_in_range(observed_jobs, RANDOM_JOBS / 2, RANDOM_JOBS);
}

static void an_htcondor_job_stays_frozen_and_alive_while_its_hold_can_come(void **state)
{
	int waits = 0;

	random_seed(3);
	for (int i = 0; i < RANDOM_JOBS; i++) {
		TestJob job = random_job();
		const JobFacts *facts = &job.facts;

		TEXT_COPY(job.record.slot, "slot1_1");
		for (int j = 0; j < STEPS_PER_JOB; j++) {
			upset_at_random(&job);
			JobActions actions = step(&job);
			if (job.record.state != JOB_STOPPING || !facts->leader_running ||
			    facts->now >= job.saved.stopping_since_usec + KILL_AFTER_USEC)
				continue;

			bool is_safe = facts->payload_age_usec >= SECONDS(1) || facts->resists_stop;
			assert_false(actions.kill);
			assert_int_equal(actions.freeze_helpers, facts->activity.helpers_running);
			assert_int_equal(actions.freeze_payload,
					 facts->activity.payload_running && is_safe);
			if (facts->activity.payload_running && !is_safe)
				assert_true(actions.review_at_usec <= facts->now + SECONDS(1));
			waits++;
		}
	}
	assert_true(waits > RANDOM_JOBS);
}

static void every_change_is_saved_and_no_stop_is_taken_back(void **state)
{
	random_seed(4);
	for (int i = 0; i < RANDOM_JOBS; i++) {
		TestJob job = random_job();

		for (int j = 0; j < STEPS_PER_JOB; j++) {
			upset_at_random(&job);
			const TestJob before = job;
			JobActions actions = step(&job);

			assert_int_equal(actions.save,
					 job.record.state != before.record.state ||
						 job.record.observed != before.record.observed ||
						 job.saved.warned != before.saved.warned);
			assert_true(actions.review_at_usec > job.facts.now);
			if (lifecycle_is_ending(&before.record)) {
				assert_true(job.record.state >= before.record.state);
				assert_int_equal(job.record.end_reason, before.record.end_reason);
			}
		}
	}
}

/* After a random past the job computes for ever, ignores the kill, and raises no event. */
static void the_timer_alone_ends_any_job_on_time(void **state)
{
	random_seed(5);
	for (int i = 0; i < RANDOM_JOBS; i++) {
		TestJob job = random_job();

		for (size_t j = random_below(STEPS_PER_JOB); j > 0; j--) {
			upset_at_random(&job);
			step(&job);
		}

		uint64_t latest = job.facts.now + job.saved.limits.max_runtime_usec +
				  KILL_AFTER_USEC + GIVE_UP_AFTER_USEC;
		job.facts.activity = computing;
		job.facts.paused = false;
		for (JobActions actions = step(&job); job.record.state != JOB_FINISHED;) {
			assert_in_range(actions.review_at_usec, job.facts.now + 1, latest);
			job.facts.cpu_usec += actions.review_at_usec - job.facts.now;
			actions = step_after(&job, actions.review_at_usec - job.facts.now);
		}
		assert_int_not_equal(job.record.end_reason, END_NONE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_command_is_warned_once_and_killed_at_its_limit),
		cmocka_unit_test(an_htcondor_job_is_frozen_and_killed_only_if_no_hold_comes),
		cmocka_unit_test(a_payload_that_may_not_have_reached_exec_is_frozen_later),
		cmocka_unit_test(
			a_freeze_needs_no_wait_without_a_starter_or_for_a_job_that_resists),
		cmocka_unit_test(a_PreCmd_is_frozen_and_an_empty_payload_is_not),
		cmocka_unit_test(the_kill_waits_while_a_date_step_stalls_the_startd),
		cmocka_unit_test(what_the_first_process_leaves_behind_is_killed),
		cmocka_unit_test(a_task_that_cannot_be_killed_is_given_up),
		cmocka_unit_test(
			a_suspension_moves_the_deadline_by_the_time_that_the_job_did_not_run),
		cmocka_unit_test(what_bpf_has_stopped_is_stopped_even_during_a_pause),
		cmocka_unit_test(a_job_that_was_stopped_and_ended_in_an_outage_keeps_its_reason),
		cmocka_unit_test(a_job_is_stopped_only_past_a_limit_and_always_past_the_grace),
		cmocka_unit_test(observe_mode_and_a_pause_never_stop_or_warn_a_job),
		cmocka_unit_test(an_htcondor_job_stays_frozen_and_alive_while_its_hold_can_come),
		cmocka_unit_test(every_change_is_saved_and_no_stop_is_taken_back),
		cmocka_unit_test(the_timer_alone_ends_any_job_on_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
