#include "central/query/standings.h"

#include <errno.h>

#include "central/query/nodes.h"
#include "central/store/running.h"
#include "common/log.h"
#include "common/text.h"
#include "policy/rank/standings.h"

/* PostgreSQL makes an error of an underflow, so no charge comes near one. */
#define LEAST_CORE_SECONDS 1e-9

/* A user who has run nothing for this many half-lives has left. */
#define HALF_LIVES_UNTIL_ABSENT 10

TallyLine charges_line_of(const Attempt *job, const HalfLives *half_lives, uint64_t now_usec)
{
	TallyLine line = { job->record.group, .name = job->record.user,
			   .latest_usec = record_ended_usec(&job->record) };

	line.amounts[AMOUNT_CHARGED] = job->unsettled_core_seconds *
				       half_lives_decay(half_lives, line.latest_usec, now_usec);
	return line;
}

void charges_add(const Call *call, const TallyLine *line)
{
	if (line->amounts[AMOUNT_CHARGED] < LEAST_CORE_SECONDS)
		return;

	/* Another central's clock may be a little ahead, and going back would decay that twice.
	 * Only a stored time that is an hour ahead was plainly wrong. */
	/* clang-format off */
	sql_do(call->sql,
	       "INSERT INTO settled_charges AS charges VALUES ($1, $2, $3, $4, $5)"
	       " ON CONFLICT (\"group\", \"user\") DO UPDATE SET"
	       " as_of_usec = CASE WHEN charges.as_of_usec - $4 BETWEEN 0 AND 3600000000"
	       "  THEN charges.as_of_usec ELSE $4 END,"
	       " last_ran_usec = greatest(least(charges.last_ran_usec, $4), $5),"
	       " core_seconds = $3 + charges.core_seconds"
	       "  * power(0.5, least(" HALF_LIVES_BETWEEN("charges.as_of_usec", "$4") ", 200))",
	       sql_text(line->heading), sql_text(line->name), sql_real(line->amounts[AMOUNT_CHARGED]),
	       sql_count(call->now_usec), sql_count(line->latest_usec));
	/* clang-format on */
}

/* Everyone's charge and running cores, by the names of group and user as they were billed. */
typedef struct Sheet {
	const Call *call;
	HalfLives half_lives;
	Tally tally;
	json_t *factors; /* by user */
	json_t *silent;  /* by node */
} Sheet;

static void sheet_clear(Sheet *sheet)
{
	free(sheet->half_lives.list);
	tally_clear(&sheet->tally);
	json_decref(sheet->factors);
	json_decref(sheet->silent);
}

#define AUTO_SHEET __attribute__((cleanup(sheet_clear)))

static void take_number_by_name(void *object, const SqlRow *row)
{
	json_object_set_new_nocheck(object, row->at[0].text, json_real(row->at[1].real));
}

static bool has_left(const Sheet *sheet, const TallyLine *line)
{
	return line->amounts[AMOUNT_CORES] == 0 &&
	       half_lives_between(&sheet->half_lives, line->latest_usec, sheet->call->now_usec) >
		       HALF_LIVES_UNTIL_ABSENT;
}

static void take_settled(void *context, const SqlRow *row)
{
	TallyLine line = { row->at[0].text, .name = row->at[1].text,
			   .latest_usec = (uint64_t)row->at[4].integer };
	Sheet *sheet = context;

	line.amounts[AMOUNT_CHARGED] =
		row->at[2].real * half_lives_decay(&sheet->half_lives, (uint64_t)row->at[3].integer,
						   sheet->call->now_usec);
	if (line.amounts[AMOUNT_CHARGED] >= LEAST_CORE_SECONDS || !has_left(sheet, &line))
		tally_add(&sheet->tally, &line);
}

static void take_running(void *context, const Attempt *job)
{
	const Record *record = &job->record;
	Sheet *sheet = context;
	TallyLine line = charges_line_of(job, &sheet->half_lives, sheet->call->now_usec);

	if (!json_object_get(sheet->silent, record->node))
		line.amounts[AMOUNT_CORES] = (double)record->cpus;
	tally_add(&sheet->tally, &line);
}

static int read_sheet(const Call *call, Sheet *sheet, Error *error)
{
	*sheet = (Sheet){ call, .factors = allocated(json_object()),
			  .silent = allocated(json_object()) };
	half_lives_load(call, &sheet->half_lives);
	sql_each(call->sql, take_number_by_name, sheet->factors,
		 "SELECT \"user\", factor FROM factors");
	sql_each(call->sql, take_number_by_name, sheet->silent,
		 "SELECT name, seen_usec FROM nodes WHERE seen_usec < $1",
		 sql_count(nodes_silent_before_usec(call)));
	sql_each(call->sql, take_settled, sheet,
		 "SELECT \"group\", \"user\", core_seconds, as_of_usec, last_ran_usec"
		 " FROM settled_charges");
	return running_each(call->sql, END_OF_TIME_USEC, take_running, sheet, error);
}

/* The caller frees the list. Its names are the sheet's. */
static UserStanding *list_users(const Sheet *sheet, size_t *count)
{
	const Policy *policy = sheet->call->policy;
	UserStanding *users =
		NEW(UserStanding, sheet->tally.count + json_object_size(sheet->factors));
	AUTO_JSON json_t *unseen = allocated(json_copy(sheet->factors));
	const char *name;
	json_t *factor;

	for (*count = 0; *count < sheet->tally.count; ++*count) {
		const TallyLine *line = &sheet->tally.lines[*count];

		factor = json_object_get(sheet->factors, line->name);
		if (factor)
			json_object_del(unseen, line->name);
		/* The charges of a group that left the policy stay with its parent. */
		users[*count] = (UserStanding){ policy_find_deepest(policy, line->heading),
						line->name,
						line->amounts[AMOUNT_CHARGED],
						factor ? json_real_value(factor) : 1,
						.running_cores = line->amounts[AMOUNT_CORES],
						.is_absent = has_left(sheet, line) };
	}
	/* A factor shows before its user has run anything. */
	json_object_foreach (sheet->factors, name, factor)
		if (json_object_get(unseen, name))
			users[(*count)++] = (UserStanding){ policy_root(policy), name,
							    .factor = json_real_value(factor),
							    .is_absent = true };
	return users;
}

int get_charges(const Call *call, json_t *reply, Error *error)
{
	json_t *rows = reply_add_array(reply, "rows");
	AUTO_SHEET Sheet sheet;
	size_t count;

	int r = read_sheet(call, &sheet, error);
	if (r < 0)
		return r;

	AUTO_FREE UserStanding *users = list_users(&sheet, &count);
	for (const UserStanding *user = users; user < users + count; user++)
		json_array_append_new(rows, json_pack("[ssff]", user->group->name, user->user,
						      user->charge, user->factor));
	return 0;
}

int get_standings(const Call *call, json_t *reply, Error *error)
{
	const Setting *stated_cores = &policy_root(call->policy)->settings[KEY_POOL_CORES];
	uint64_t node_cores = 0;
	AUTO_SHEET Sheet sheet;
	size_t count;

	sql_each(call->sql, sql_take_count, &node_cores,
		 "SELECT CAST(sum(cores) AS BIGINT) FROM nodes WHERE seen_usec >= $1",
		 sql_count(nodes_silent_before_usec(call)));
	int r = read_sheet(call, &sheet, error);
	if (r < 0)
		return r;

	AUTO_FREE UserStanding *users = list_users(&sheet, &count);
	AUTO_JSON json_t *view = standings_to_view(
		call->policy, users, count,
		setting_is_written(stated_cores) ? stated_cores->number : (double)node_cores);
	json_object_update(reply, view);
	json_object_set_new(reply, "policy_error",
			    json_pack("s?", error_or_null(call->policy_error)));
	return 0;
}

int post_factor(const Call *call, json_t *reply, Error *error)
{
	double factor = json_number_at(call->arguments, "factor");
	const char *user;

	int r = call_read_name(call, "user", &user, error);
	if (r < 0)
		return r;
	if (!user || factor < USER_FACTOR_MIN || factor > USER_FACTOR_MAX)
		return fail(error, -EINVAL, "A factor needs a user, and is from %g to %d",
			    USER_FACTOR_MIN, USER_FACTOR_MAX);

	sql_do(call->sql,
	       "INSERT INTO factors VALUES ($1, $2) ON CONFLICT (\"user\") DO UPDATE SET factor = $2",
	       sql_text(user), sql_real(factor));
	sql_do(call->sql, "DELETE FROM factors WHERE \"user\" = $1 AND factor = 1", sql_text(user));
	log_info("%s sets the factor of %s to %g", call->peer->label, user, factor);
	return 0;
}
