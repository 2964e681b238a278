/* Whether to believe a record, and whether it says anything new. */
#pragma once

#include "protocol/record.h"

/* The CPU time of the jobs that one report has for one boot of a node, and when it was used. */
typedef struct CpuBudget {
	double used_usec;
	uint64_t from_usec, to_usec;    /* since the boot */
	uint64_t attempt, attempt_usec; /* the last job and its part, as it may come again */
	const char *boot;               /* a record of another one starts it afresh */
} CpuBudget;

/* Whether the record says more than `stored`, which may be NULL. */
bool judge_supersedes(const Record *record, const Record *stored);

/* 1 if the record should replace `stored`, and 0 if it adds nothing. -EALREADY if it contradicts a
 * final record. -EBADMSG if it has more CPU time than its node, alone or with the budget. */
int judge_record(const Record *record, const Record *stored, CpuBudget *budget, Error *error);
