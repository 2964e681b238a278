/* Draws one screen of `cgquota top`, and applies the keys that scroll, sort and hide. */
#pragma once

#include "cli/top/tree.h"
#include "common/error.h"

typedef struct Frame {
	json_t *view;   /* from top_rates; NULL until the agent has answered */
	time_t updated; /* when the agent last answered */
	Error failure;  /* why the latest request failed, or empty */

	JobOrder order;
	bool groups_only;
	size_t scroll; /* how many lines of the tree are above the screen; frame_draw limits it */
	size_t page_lines; /* how many lines of the tree fitted the last screen */
} Frame;

/* Prints the whole tree, for a file or a pipe. */
void frame_print(const Frame *frame, const Terminal *terminal, FILE *stream);

/* Prints as much as fits the screen, with help for the keys on the last line. */
void frame_draw(Frame *frame, const Terminal *terminal, FILE *stream);

void frame_press(Frame *frame, int key);
