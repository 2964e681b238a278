#include "agent/view/jobs.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "common/text.h"

char *view_to_text(json_t *value)
{
	AUTO_JSON json_t *taken = allocated(value);

	return json_to_text(taken);
}

json_t *view_cap(const Allotment *allotment)
{
	return isinf(allotment->cap_cores) ? json_null() : json_real(allotment->cap_cores);
}

typedef json_t *(*RowMaker)(const void *items, size_t index);

/* Takes the object `head`, and prints it with one more member: an array of `count` rows. Each row
 * is printed and freed in turn, because a thousand at once would double the size of the agent. */
static char *text_with_rows(json_t *head, const char *key, RowMaker make_row, const void *items,
			    size_t count)
{
	AUTO_FREE char *members = view_to_text(head);
	int members_length = (int)strlen(members) - 2;
	TextStream text;
	FILE *stream = text_stream_open(&text);

	fprintf(stream, "{%.*s%s\"%s\":[", members_length, members + 1,
		members_length > 0 ? "," : "", key);
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *row = view_to_text(make_row(items, i));

		fputs(i > 0 ? "," : "", stream);
		fputs(row, stream);
	}
	fputs("]}", stream);
	return text_stream_close(&text);
}

typedef struct LiveJob {
	uint64_t attempt;
	const Job *job;
	KernelUsage usage;
} LiveJob;

typedef struct LiveJobs {
	LiveJob *list;
	size_t count;
} LiveJobs;

static int compare_attempts(const void *left, const void *right)
{
	const LiveJob *a = left, *b = right;

	return (a->attempt > b->attempt) - (a->attempt < b->attempt);
}

static void store_usage(void *context, uint64_t cgroup_id, const KernelUsage *usage)
{
	const LiveJobs *jobs = context;
	LiveJob *found = bsearch(&(LiveJob){ .attempt = cgroup_id }, jobs->list, jobs->count,
				 sizeof(LiveJob), compare_attempts);

	if (found)
		found->usage = *usage;
}

/* One read of a BPF map is far cheaper than a cpu.stat for each job. The jobs are sorted by their
 * cgroups' ids. Those rise with each admission, as the jobs' own ids do. */
static LiveJobs read_live_jobs(const JobManager *jobs, bool with_finished)
{
	LiveJobs live = { 0 };
	const Job *job;

	TAILQ_FOREACH (job, &jobs->list, link)
		if (with_finished || job->record.state != JOB_FINISHED)
			APPEND(live.list, live.count,
			       ((LiveJob){ job->record.attempt, .job = job }));
	if (live.count == 0)
		return live;

	qsort(live.list, live.count, sizeof(LiveJob), compare_attempts);
	int r = kernel_read_all(jobs->context.kernel, store_usage, &live);
	if (r < 0)
		log_errno(r, "Cannot read the jobs' usage from BPF");
	return live;
}

static char *text_with_live_rows(json_t *head, const char *key, RowMaker make_row,
				 const JobManager *jobs)
{
	LiveJobs live = jobs ? read_live_jobs(jobs, false) : (LiveJobs){ 0 };
	char *text = text_with_rows(head, key, make_row, live.list, live.count);

	free(live.list);
	return text;
}

static json_t *make_running_row(const void *list, size_t index)
{
	const LiveJob *live = (const LiveJob *)list + index;
	Record record = job_estimate_record(live->job, &live->usage);

	return record_to_view(&record);
}

char *view_running_jobs(const Node *node, Error *error)
{
	return text_with_live_rows(json_object(), "jobs", make_running_row, &node->jobs);
}

Record *view_current_records(const JobManager *jobs, size_t *count)
{
	LiveJobs live = read_live_jobs(jobs, true);
	Record *records = NEW(Record, live.count);

	for (size_t i = 0; i < live.count; i++)
		records[i] = job_estimate_record(live.list[i].job, &live.list[i].usage);
	free(live.list);
	*count = live.count;
	return records;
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

char *view_records(const Record *current, size_t current_count, const Record *finished,
		   size_t finished_count)
{
	AUTO_FREE const Record **records = NEW(const Record *, current_count + finished_count);
	size_t count = 0;

	for (size_t i = 0; i < current_count; i++)
		records[count++] = &current[i];
	qsort(records, count, sizeof(Record *), compare_ids);
	for (size_t i = 0; i < finished_count; i++) {
		const Record *record = &finished[i];

		if (!bsearch(&record, records, current_count, sizeof(Record *), compare_ids))
			records[count++] = record;
	}
	qsort(records, count, sizeof(Record *), compare_ids);
	return text_with_rows(json_object(), "jobs", make_record_row, records, count);
}

char *view_record(const Record *record)
{
	return view_to_text(record_to_view(record));
}

static json_t *describe_time_left(const Job *job, const Record *record)
{
	const Limits *limits = &job->saved.limits;
	AUTO_FREE char *id = string_format("%" PRIu64, record->id);
	uint64_t runtime =
		usec_sub(limits->max_runtime_usec, record->wall_usec - record->suspended_usec);
	uint64_t cpu = usec_sub(limits->max_cpu_usec, record->cpu_usec);
	uint64_t left = cpu == USEC_INFINITY ? runtime : MIN(runtime, cpu / record->cpus);
	bool paused = job->context->paused;
	const char *mode = limits->observe ? "observe" : paused ? "paused" : "enforce";

	if (lifecycle_is_ending(record))
		left = 0;
	else if (!limits_are_enforced(limits, paused))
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
	return view_to_text(describe_time_left(job, &job->record));
}

static json_t *make_top_row(const void *list, size_t index)
{
	const LiveJob *live = (const LiveJob *)list + index;
	const Allotment *allotment = &live->job->share.allotment;
	Record record = job_estimate_record(live->job, &live->usage);

	/* BPF does not see throttling, and only a job with a cap of its own has any. */
	if (!isinf(allotment->cap_cores))
		job_cgroup_measure_cpu(live->job->cgroup, &record);

	const JsonEntry entries[] = {
		{ "scheduler_job", json_string(record.scheduler_job) },
		{ "nice", json_boolean(record.nice) },
		{ "granted_cores", json_real(allotment->cores) },
		{ "cap_cores", view_cap(allotment) },
		{ "wall_seconds", json_seconds(record.wall_usec) },
		/* BPF's count rises without jumps, so a rate can be made from it. */
		{ "cpu_seconds", json_seconds(live->usage.cpu_ns / NSEC_PER_USEC) },
		{ "throttled_seconds", json_seconds(record.throttled_usec) },
	};
	return json_add_entries(describe_time_left(live->job, &record), entries, COUNT_OF(entries));
}

char *view_with_running_jobs(json_t *counters, const JobManager *jobs)
{
	return text_with_live_rows(counters, "running", make_top_row, jobs);
}
