#include "central/handler/executor.h"

#include "central/billing/half_lives.h"
#include "central/store/schema.h"

static int executor_start(Executor *executor, sd_event *loop, const char *database,
			  PolicyPaths policy_paths, Error *error)
{
	executor->policy.paths = policy_paths;
	policy_follow_first(&executor->policy);

	int r = sql_open(database, &central_schema, &executor->sql, error);
	if (r < 0)
		return r;
	return worker_start(loop, executor->writes ? "writing" : "reading", &executor->worker,
			    error);
}

int executors_start(Executors *executors, sd_event *loop, const char *database,
		    PolicyPaths policy_paths, const char *clock_path, Error *error)
{
	Executor *writer = &executors->writer;

	*executors = (Executors){ .writer.writes = true };
	writer->clock = executors->admin_reader.clock = executors->public_reader.clock =
		&executors->clock;
	int r = executor_start(writer, loop, database, policy_paths, error);
	if (r >= 0)
		r = schema_finish_upgrade(writer->sql, error);
	if (r >= 0)
		r = executor_start(&executors->admin_reader, loop, database, policy_paths, error);
	if (r >= 0)
		r = executor_start(&executors->public_reader, loop, database, policy_paths, error);
	return r < 0 ? r : pool_clock_open(&executors->clock, clock_path, writer->sql, error);
}

static void executor_clear(Executor *executor)
{
	sql_close(executor->sql);
	policy_unref(executor->policy.policy);
}

void executors_clear(Executors *executors)
{
	executor_clear(&executors->admin_reader);
	executor_clear(&executors->public_reader);
	executor_clear(&executors->writer);
}

void executor_store_half_life(Executor *writer)
{
	uint64_t usec = policy_half_life_usec(writer->policy.policy);

	sql_begin(writer->sql, true);
	half_lives_append(writer->sql, pool_clock_read(writer->clock).usec, usec);
	/* After a failure the next call tries again. That call also reports the database's error.
	 */
	writer->stored_half_life_usec = sql_end(writer->sql, 0, &(Error){ "" }) < 0 ? 0 : usec;
}

Call executor_begin_call(Executor *executor)
{
	FollowedPolicy *followed = &executor->policy;

	policy_follow(followed);
	/* Only after a change, or two centrals with different policies would keep undoing each
	 * other. */
	if (executor->writes &&
	    executor->stored_half_life_usec != policy_half_life_usec(followed->policy))
		executor_store_half_life(executor);

	PoolClockReading now = pool_clock_read(executor->clock);
	sql_begin(executor->sql, executor->writes);
	return (Call){ .sql = executor->sql,
		       .policy = followed->policy,
		       .policy_error = &followed->error,
		       .now_usec = now.usec,
		       .skew_seconds = now.skew_seconds,
		       .time_is_settled = now.is_settled };
}
