/* Writes the files that the startd feed reads. Users can flood a bus, but not these files. */
#pragma once

#include "agent/node/node.h"

typedef struct StartdFiles StartdFiles;

int startd_files_open(sd_event *loop, const Node *node, StartdFiles **files, Error *error);

/* Brings the files up to date soon. */
void startd_files_update(StartdFiles *files, NodeChanges changes);
