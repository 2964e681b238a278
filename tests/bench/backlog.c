/* Usage: backlog fill|drain|prune|salvage SPOOL [COUNT|SITE]
 * Does to a large spool what the agent does, and prints the seconds, the seconds of CPU time and
 * the megabytes of memory that it took. */
#include <stdio.h>
#include <sys/resource.h>

#include "agent/spool/salvage.h"
#include "agent/spool/spool.h"
#include "agent/spool/uplink.h"
#include "common/text.h"

#define NODE "node1"
#define BOOT "0123456789abcdef0123456789abcdef"

static Record job_number(uint64_t id)
{
	Record record = { NODE,
			  BOOT,
			  20000 + 37 * id,
			  id,
			  .group = "Atlas.Prod",
			  .requested_group = "Atlas.Prod.someone@pool.test",
			  .cpus = 1,
			  .charge_factor = 1,
			  .max_runtime_usec = USEC_PER_DAY,
			  .state = JOB_FINISHED,
			  .end_reason = END_EXITED,
			  .node_cores = 256,
			  .admitted_usec = id,
			  .wall_usec = USEC_PER_SEC + id,
			  .cpu_usec = 5000 + id % 1000,
			  .peak_memory_bytes = 1234567890,
			  .processes = 3 };

	record.started_usec = now_usec(CLOCK_REALTIME) - now_usec(CLOCK_BOOTTIME) + id;
	snprintf(record.user, sizeof(record.user), "user%u", (unsigned)(id % 50));
	snprintf(record.slot, sizeof(record.slot), "slot1_%u@node1.pool.test",
		 (unsigned)(id % 256));
	snprintf(record.scheduler_job, sizeof(record.scheduler_job), "%u.0", (unsigned)id);
	return record;
}

static int fill(sqlite3 *spool, uint64_t count, Error *error)
{
	static Record records[10000];
	int r = 0;

	for (uint64_t done = 0; r >= 0 && done < count; done += COUNT_OF(records)) {
		for (size_t i = 0; i < COUNT_OF(records); i++)
			records[i] = job_number(done + i + 1);
		r = spool_write(spool, records, COUNT_OF(records), error);
	}
	return r;
}

static int prune(Uplink *uplink, Error *error)
{
	int r = boot_time_load(uplink->spool, BOOT, &uplink->time, error);

	while (r > 0)
		r = uplink_prune(uplink, error);
	return r;
}

static int run(const char *step, const char *path, const char *argument, Error *error)
{
	Uplink uplink = { .central.site_path = argument };
	Delivery delivery;

	int r = text_equal(step, "fill") || text_equal(step, "salvage")
			? spool_open_or_salvage(path, &uplink.spool, error)
			: spool_open(path, &uplink.spool, error);
	if (r >= 0 && text_equal(step, "fill"))
		r = fill(uplink.spool, strtoull(argument, NULL, 10), error);
	if (r >= 0 && text_equal(step, "drain"))
		r = uplink_deliver(&uplink, &(NodeStatus){ NODE, BOOT, .cores = 256 }, &delivery,
				   error);
	if (r >= 0 && text_equal(step, "prune"))
		r = prune(&uplink, error);
	sqlite3_close_v2(uplink.spool);
	return r;
}

int main(int argc, char **argv)
{
	uint64_t began_usec = now_usec(CLOCK_MONOTONIC);
	Error error = { "Give a step and a spool" };
	struct rusage usage;

	if (argc < 3 || run(argv[1], argv[2], argc > 3 ? argv[3] : "", &error) < 0) {
		fprintf(stderr, "%s\n", error.text);
		return EXIT_FAILURE;
	}

	getrusage(RUSAGE_SELF, &usage);
	printf("%.3f %.3f %.1f\n", usec_to_seconds(now_usec(CLOCK_MONOTONIC) - began_usec),
	       usec_to_seconds(now_usec(CLOCK_PROCESS_CPUTIME_ID)),
	       (double)usage.ru_maxrss * 1024 / 1e6);
	return EXIT_SUCCESS;
}
