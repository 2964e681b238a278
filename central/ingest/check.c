#include "central/ingest/check.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "common/text.h"

/* The clock and the counters are not read in the same instant. Between two full measurements a
 * running job's CPU time may even be half a minute behind its clock. */
#define RECORD_SLACK_USEC (10 * USEC_PER_SEC)
#define REPORT_SLACK_USEC USEC_PER_MINUTE

bool judge_supersedes(const Record *record, const Record *stored)
{
	if (!stored)
		return true;
	/* The last moments of a job's exit may be counted after its end was. */
	if (record_is_final(stored) && record_is_final(record))
		return record->wall_usec == stored->wall_usec &&
		       record->cpu_usec > stored->cpu_usec;
	if (record_is_final(stored) || record_is_final(record))
		return !record_is_final(stored);
	if (record->wall_usec == stored->wall_usec)
		return record->state == JOB_FINISHED && stored->state != JOB_FINISHED;
	return record->wall_usec > stored->wall_usec;
}

static bool fits(double cpu_usec, uint64_t wall_usec, uint64_t cores)
{
	return cpu_usec <= 1.01 * (double)cores * (double)wall_usec;
}

/* It goes by the report alone, so that a second copy of it cannot bring in what the first did not.
 */
static int spend(const Record *record, CpuBudget *budget, Error *error)
{
	uint64_t counted = budget->attempt == record->attempt ? budget->attempt_usec : 0;
	uint64_t from = record->admitted_usec;
	CpuBudget spent = {
		budget->used_usec + (double)usec_sub(record->cpu_usec, counted),
		budget->to_usec > 0 ? MIN(budget->from_usec, from) : from,
		MAX(budget->to_usec, record->admitted_usec + record->wall_usec),
		record->attempt,
		MAX(counted, record->cpu_usec),
		record->boot,
	};

	if (!fits((double)record->cpu_usec, record->wall_usec + RECORD_SLACK_USEC,
		  record->node_cores))
		return fail(error, -EBADMSG,
			    "%s of CPU time in %s is more than the node's %" PRIu64 " cores have",
			    duration_format(record->cpu_usec).text,
			    duration_format(record->wall_usec).text, record->node_cores);
	if (!fits(spent.used_usec, spent.to_usec - spent.from_usec + REPORT_SLACK_USEC,
		  record->node_cores))
		return fail(error, -EBADMSG,
			    "with the jobs beside it, its CPU time is more than the node's %" PRIu64
			    " cores have",
			    record->node_cores);

	*budget = spent;
	return 0;
}

int judge_record(const Record *record, const Record *stored, CpuBudget *budget, Error *error)
{
	if (budget->boot && !text_equal(budget->boot, record->boot))
		*budget = (CpuBudget){ 0 };

	int r = spend(record, budget, error);
	if (r < 0)
		return r;

	if (judge_supersedes(record, stored))
		return 1;
	if (record_is_final(record) && record->wall_usec != stored->wall_usec)
		return fail(error, -EALREADY,
			    "this job was already reported as finished, with another wall time");
	return 0;
}
