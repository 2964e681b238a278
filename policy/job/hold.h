/* The fields of a Record that the agent gives to the startd feed, for a job that must be held. */
#pragma once

#include "protocol/record.h"

/* A feed that does not know the cause must still ask for the hold. */
static const Field hold_fields[] = {
	FIELD(Record, slot, FIELD_TEXT),
	{ "job", FIELD_TEXT, FIELD_AT(Record, scheduler_job) },
	{ "cause", FIELD_CHOICE, RULE_INFORMATIVE, FIELD_AT(Record, end_reason),
	  .choices = end_reason_names, .choice_count = END_REASON_COUNT },
	INFORMATIVE_FIELD(Record, reason, FIELD_TEXT),
	{ 0 },
};
