/* The quick way for reports. Those that wait together share one commit, and the next batch is
 * parsed on a thread of its own while the writing desk waits for the store. */
#pragma once

#include "central/handler/executor.h"

typedef struct Intake Intake;

/* On the loop. It takes the reply, whose report is on disk. The reply is NULL if the report is
 * not strictly JSON or is wrong as a whole, or if the store has failed. Then the report must go to
 * the desk by itself, which takes what can be taken, or says why not. */
typedef void IntakeDone(void *context, json_t *reply);

int intake_start(sd_event *loop, Desk *writing, IntakeDone *done, Intake **intake, Error *error);

/* The body and the peer must last until it is done. */
void intake_submit(Intake *intake, const char *body, size_t length, const Peer *peer,
		   void *context);

/* Blocks the loop until every report is done. */
void intake_stop(Intake *intake);
