/* What `cgquota top` shows, and how the keys change that. */
#pragma once

#include "cli/top/tree.h"
#include "common/error.h"

typedef struct Frame {
	json_t *view;  /* from top_rates; NULL until the agent has answered */
	time_t taken;  /* when it last did */
	Error failure; /* why it has not since, or empty */

	JobOrder order;
	bool groups_only;
	size_t skipped; /* lines of the tree above the screen; drawing brings it within bounds */
	size_t page;    /* how many lines of the tree the last drawing had room for */
} Frame;

/* All of it, once. */
void frame_print(const Frame *frame, const Terminal *terminal, FILE *stream);

/* As much as fits a screen, with the keys on the last line. */
void frame_draw(Frame *frame, const Terminal *terminal, FILE *stream);

void frame_press(Frame *frame, int key);
