#include "agent/views.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "agent/health.h"
#include "agent/measure.h"
#include "agent/status.h"
#include "agent/tree.h"
#include "cgroup/groups.h"
#include "policy/job/access.h"

static char *text_of(json_t *taken)
{
	AUTO_JSON json_t *view = allocated(taken);

	return json_to_text(view);
}

typedef json_t *(*RowMaker)(const void *items, size_t index);

/* The object `head`, which it takes, with one more member: an array of `count` rows. Each is
 * written and freed in turn, as a thousand at once would double the size of the agent. */
static char *text_with_rows(json_t *head, const char *key, RowMaker make_row, const void *items,
			    size_t count)
{
	AUTO_FREE char *members = text_of(head);
	int members_length = (int)strlen(members) - 2;
	size_t length;
	char *text;
	FILE *stream = allocated(open_memstream(&text, &length));

	fprintf(stream, "{%.*s%s\"%s\":[", members_length, members + 1,
		members_length > 0 ? "," : "", key);
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *row = text_of(make_row(items, i));

		fputs(i > 0 ? "," : "", stream);
		fputs(row, stream);
	}
	fputs("]}", stream);
	return allocated(ferror(stream) || fclose(stream) != 0 ? NULL : text);
}

typedef struct LiveJob {
	Job *job;
	uint64_t ticked_usec; /* its CPU time by BPF alone, which rises without jumps */
} LiveJob;

typedef struct LiveJobs {
	LiveJob *list;
	size_t count;
} LiveJobs;

static int compare_attempt_with_job(const void *attempt, const void *live)
{
	uint64_t a = *(const uint64_t *)attempt, b = ((const LiveJob *)live)->job->record.attempt;

	return (a > b) - (a < b);
}

static int compare_attempts(const void *left, const void *right)
{
	return compare_attempt_with_job(&((const LiveJob *)left)->job->record.attempt, right);
}

static void take_live_usage(void *context, uint64_t cgroup_id, const KernelUsage *usage)
{
	const LiveJobs *jobs = context;
	LiveJob *found = bsearch(&cgroup_id, jobs->list, jobs->count, sizeof(LiveJob),
				 compare_attempt_with_job);

	if (!found)
		return;
	found->ticked_usec = usage->cpu_ns / NSEC_PER_USEC;
	/* Both sources lag and neither overcounts, so the larger is the better. */
	found->job->record.cpu_usec = MAX(found->job->record.cpu_usec, found->ticked_usec);
	job_take_counts(found->job, usage);
}

/* The CPU time of all jobs comes from one BPF read, not from a cpu.stat each. */
static LiveJobs refresh_running(Agent *agent)
{
	LiveJobs running = { 0 };
	Job *job;

	TAILQ_FOREACH (job, &agent->jobs, link)
		if (job->record.state != JOB_FINISHED) {
			job_update_times(job);
			APPEND(running.list, running.count, (LiveJob){ .job = job });
		}
	if (running.count == 0)
		return running;

	qsort(running.list, running.count, sizeof(LiveJob), compare_attempts);
	int r = kernel_read_all(agent->kernel, take_live_usage, &running);
	if (r < 0)
		log_errno(r, "Cannot read the jobs' usage from BPF");
	return running;
}

static int compare_ids(const void *left, const void *right)
{
	const Record *a = *(const Record *const *)left, *b = *(const Record *const *)right;

	return (a->id > b->id) - (a->id < b->id);
}

static json_t *make_record_row(const void *records, size_t index)
{
	return record_to_view(((const Record *const *)records)[index]);
}

static void sort_by_id(const Record **records, size_t count)
{
	if (count > 0)
		qsort(records, count, sizeof(Record *), compare_ids);
}

char *view_running_jobs(Agent *agent)
{
	AUTO_FREE const Record **records = NULL;
	size_t count = 0;
	const Job *job;

	free(refresh_running(agent).list);
	TAILQ_FOREACH (job, &agent->jobs, link)
		if (job->record.state != JOB_FINISHED)
			APPEND(records, count, &job->record);
	sort_by_id(records, count);
	return text_with_rows(json_object(), "jobs", make_record_row, records, count);
}

Record *copy_present_records(Agent *agent, size_t *count)
{
	Record *records = NULL;
	const Job *job;

	free(refresh_running(agent).list);
	*count = 0;
	TAILQ_FOREACH (job, &agent->jobs, link)
		APPEND(records, *count, job->record);
	return records;
}

char *view_records(const Record *present, size_t present_count, const Record *finished,
		   size_t finished_count)
{
	AUTO_FREE const Record **records = NEW(const Record *, present_count + finished_count);
	size_t count = 0;

	for (size_t i = 0; i < present_count; i++)
		records[count++] = &present[i];
	sort_by_id(records, count);
	for (size_t i = 0; i < finished_count; i++) {
		const Record *record = &finished[i];

		if (!bsearch(&record, records, present_count, sizeof(Record *), compare_ids))
			records[count++] = record;
	}
	sort_by_id(records, count);
	return text_with_rows(json_object(), "jobs", make_record_row, records, count);
}

char *view_record(const Record *record)
{
	return text_of(record_to_view(record));
}

static json_t *describe_time_left(const Job *job)
{
	const Record *record = &job->record;
	const Limits *limits = &job->saved.limits;
	AUTO_FREE char *id = string_format("%" PRIu64, record->id);
	uint64_t runtime =
		usec_sub(limits->max_runtime_usec, record->wall_usec - record->suspended_usec);
	uint64_t cpu = usec_sub(limits->max_cpu_usec, record->cpu_usec);
	uint64_t left = cpu == USEC_INFINITY ? runtime : MIN(runtime, cpu / record->cpus);
	const char *mode = limits->observe ? "observe" : job->agent->paused ? "paused" : "enforce";

	if (record->state == JOB_STOPPING || record->state == JOB_FINISHED)
		left = 0;
	else if (limits->observe || job->agent->paused)
		left = USEC_INFINITY;

	const JsonEntry entries[] = {
		{ "id", json_string(id) },
		{ "user", json_string(record->user) },
		{ "group", json_string(record->group) },
		{ "state", json_string(job_state_names[record->state]) },
		{ "mode", json_string(mode) },
		{ "seconds_left", json_seconds(left) },
		{ "runtime_seconds_left", json_seconds(runtime) },
		{ "cpu_seconds_left", json_seconds(cpu) },
	};
	return json_add_entries(allocated(json_object()), entries, COUNT_OF(entries));
}

char *view_time_left(const Job *job)
{
	return text_of(describe_time_left(job));
}

char *view_access(const Agent *agent, Error *error)
{
	json_t *rules = NULL;

	if (agent->paused)
		return text_of(json_object());
	return access_rules(agent->policy, NULL, &rules, error) < 0 ? NULL : text_of(rules);
}

char *view_status(const Agent *agent)
{
	return text_of(describe_status(agent, false));
}

/* Leaves out the counts that have no name. */
static json_t *describe_counts(const uint64_t *counts, const char *const *names, size_t count)
{
	json_t *object = allocated(json_object());

	for (size_t i = 0; i < count; i++)
		if (names[i])
			json_object_set_new(object, names[i], json_integer((json_int_t)counts[i]));
	return object;
}

static json_t *describe_counters(const Agent *agent)
{
	const char *const observable[END_REASON_COUNT] = {
		[END_RUNTIME_LIMIT] = end_reason_names[END_RUNTIME_LIMIT],
		[END_CPU_LIMIT] = end_reason_names[END_CPU_LIMIT],
		[END_REFUSED] = end_reason_names[END_REFUSED],
	};
	uint64_t states[JOB_STATE_COUNT] = { 0 };
	const Job *job;

	TAILQ_FOREACH (job, &agent->jobs, link)
		states[job->record.state]++;

	/* Finished jobs are counted by their ends, and no agent sees the end of a lost one. */
	const JsonEntry entries[] = {
		{ "version", json_string(VERSION) },
		{ "ready", json_boolean(agent_is_ready(agent)) },
		{ "states", describe_counts(states, job_state_names, JOB_FINISHED) },
		{ "ended", describe_counts(agent->ended, end_reason_names, END_LOST) },
		{ "observed", describe_counts(agent->spared, observable, END_REASON_COUNT) },
		{ "not_admitted", json_integer((json_int_t)agent->not_admitted) },
		{ "cpu_seconds",
		  json_seconds(group_cgroup_measure(agent->branches[0]->path).cpu_usec) },
		{ "monotonic_seconds", json_seconds(now_usec(CLOCK_MONOTONIC)) },
	};
	return json_add_entries(describe_status(agent, true), entries, COUNT_OF(entries));
}

static json_t *make_live_row(const void *list, size_t index)
{
	const LiveJob *live = (const LiveJob *)list + index;
	const Allotment *allotment = &live->job->allotment;
	Record *record = &live->job->record;

	/* BPF does not see throttling, and only a job with a cap of its own has any. */
	if (!isinf(allotment->cap_cores))
		job_cgroup_measure_cpu(live->job->cgroup, record);

	const JsonEntry entries[] = {
		{ "scheduler_job", json_string(record->scheduler_job) },
		{ "nice", json_boolean(record->nice) },
		{ "granted_cores", json_real(allotment->cores) },
		{ "cap_cores", json_cap(allotment) },
		{ "wall_seconds", json_seconds(record->wall_usec) },
		{ "cpu_seconds", json_seconds(live->ticked_usec) },
		{ "throttled_seconds", json_seconds(record->throttled_usec) },
	};
	return json_add_entries(describe_time_left(live->job), entries, COUNT_OF(entries));
}

char *view_snapshot(Agent *agent, bool with_jobs)
{
	LiveJobs running = with_jobs ? refresh_running(agent) : (LiveJobs){ 0 };
	char *text = text_with_rows(describe_counters(agent), "running", make_live_row,
				    running.list, running.count);

	free(running.list);
	return text;
}
