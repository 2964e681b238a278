#include "central/billing/half_lives.h"

#include <math.h>
#include <sys/param.h>

#include "policy/rank/rank.h"

#define IF_IT_CHANGES                                                                              \
	" AND NOT EXISTS (SELECT 1 FROM half_lives WHERE until_usec = $2 AND coalesce(usec, 0) = coalesce($3, 0))"

void half_lives_append(Sql *sql, uint64_t now_usec, uint64_t usec)
{
	SqlValue now = sql_count(now_usec), end = sql_count(END_OF_TIME_USEC);

	sql_lock(sql, "the half-lives");
	/* A row can start in the future only if the pool's time is or was wrong. */
	sql_do(sql,
	       "DELETE FROM half_lives WHERE since_usec >= $1 AND since_usec > 0" IF_IT_CHANGES,
	       now, end, sql_count(usec));
	sql_do(sql, "UPDATE half_lives SET until_usec = $1 WHERE until_usec >= $1" IF_IT_CHANGES,
	       now, end, sql_count(usec));
	sql_do(sql,
	       "INSERT INTO half_lives SELECT since_usec, $1, $2"
	       " FROM (SELECT coalesce(max(until_usec), 0) AS since_usec FROM half_lives) AS last"
	       " WHERE since_usec < $1",
	       end, sql_count(usec));
}

static void take_half_life(void *context, const SqlRow *row)
{
	HalfLife half_life = { { (uint64_t)row->at[0].integer, (uint64_t)row->at[1].integer },
			       row->at[2].is_null ? USEC_INFINITY : (uint64_t)row->at[2].integer };
	HalfLives *half_lives = context;

	if (half_life.period.since_usec == 0)
		half_lives->list[0] = half_life;
	else
		APPEND(half_lives->list, half_lives->count, half_life);
}

void half_lives_load(Sql *sql, const Policy *policy, HalfLives *half_lives)
{
	*half_lives = (HalfLives){ 0 };
	APPEND(half_lives->list, half_lives->count,
	       ((HalfLife){ { 0, END_OF_TIME_USEC }, policy_half_life_usec(policy) }));
	sql_each(sql, take_half_life, half_lives,
		 "SELECT since_usec, until_usec, usec FROM half_lives ORDER BY since_usec");
}

static uint64_t overlap_usec(const HalfLife *half_life, uint64_t from_usec, uint64_t to_usec)
{
	return usec_sub(MIN(to_usec, half_life->period.until_usec),
			MAX(from_usec, half_life->period.since_usec));
}

double half_lives_between(const HalfLives *half_lives, uint64_t from_usec, uint64_t to_usec)
{
	double count = 0;

	for (size_t i = half_lives->count; i-- > 0;) {
		const HalfLife *half_life = &half_lives->list[i];

		if (half_life->period.until_usec <= from_usec)
			break;
		if (half_life->usec != USEC_INFINITY)
			count += (double)overlap_usec(half_life, from_usec, to_usec) /
				 (double)half_life->usec;
	}
	return count;
}

double half_lives_decay(const HalfLives *half_lives, uint64_t from_usec, uint64_t to_usec)
{
	return exp2(-half_lives_between(half_lives, from_usec, to_usec));
}

double half_lives_decay_spread(const HalfLives *half_lives, uint64_t from_usec, uint64_t to_usec)
{
	double left = 0;

	if (from_usec >= to_usec)
		return 1;

	for (size_t i = 0; i < half_lives->count; i++) {
		const HalfLife *half_life = &half_lives->list[i];
		uint64_t usec = overlap_usec(half_life, from_usec, to_usec);

		left = left * decay(usec, half_life->usec) +
		       (double)usec / (double)(to_usec - from_usec) *
			       decay_spread(0, usec, half_life->usec);
	}
	return left;
}
