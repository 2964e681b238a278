/* Runs a full-screen display, and restores the terminal at the end and on Ctrl-Z.
 *
 * ncurses 6.4 was measured for this job. It made each start of cgquota, and so each `cgquota run`,
 * 14% slower (1.54 ms against 1.35 ms). It also refuses a TERM that the node has no description of,
 * and Debian's base system has none for kitty, Alacritty, foot or Ghostty. This code needs only a
 * few escape sequences, which all of those share with xterm and the Linux console. */
#pragma once

#include <systemd/sd-event.h>

#include "common/cleanup.h"
#include "common/error.h"
#include "display/terminal.h"

/* The special keys. Any other key is given as its character. */
enum {
	PRESSED_UP = 256,
	PRESSED_DOWN,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
};

typedef struct ScreenHandlers {
	void *context;
	/* Writes the lines of the screen. Lines past the last row are not shown. */
	void (*draw)(void *context, const Terminal *terminal, FILE *stream);
	/* Handles a key. The screen is drawn again afterwards. */
	void (*press)(void *context, int key);
} ScreenHandlers;

typedef struct Screen Screen;

/* This blocks signals, so call it before any thread starts. A closed terminal ends the loop. */
int screen_open(sd_event *loop, const ScreenHandlers *handlers, Screen **screen, Error *error);
void screen_close(Screen *screen);
DEFINE_AUTO(Screen, screen_close);

/* Does nothing while the program is in the background. */
void screen_draw(Screen *screen);
