/* What the startd feed needs of the agent, as files. Unlike a bus or a socket, no user can fill
 * them. */
#pragma once

#include "agent/agent.h"

/* Sets Agent.startd_files. */
int startd_files_open(Agent *agent, Error *error);

/* Each brings its file up to date soon. */
void startd_files_renew_slots(StartdFiles *files);
void startd_files_renew_access(StartdFiles *files);
