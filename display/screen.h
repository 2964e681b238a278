/* Takes over the whole terminal, and gives it back as it was: at the end, and on Ctrl-Z. */
#pragma once

#include <systemd/sd-event.h>

#include "common/cleanup.h"
#include "common/error.h"
#include "display/terminal.h"

/* Any other key is its character. */
enum {
	PRESSED_UP = 256,
	PRESSED_DOWN,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
};

typedef struct ScreenOwner {
	void *context;
	/* Writes lines, of which those that fit are shown. */
	void (*draw)(void *context, const Terminal *terminal, FILE *stream);
	/* A new drawing follows. */
	void (*press)(void *context, int key);
} ScreenOwner;

typedef struct Screen Screen;

/* True if standard input and output are a terminal that can do this. */
bool screen_is_possible(void);

/* Call it before any thread starts, since it blocks signals. The loop ends if the terminal goes. */
int screen_open(sd_event *loop, const ScreenOwner *owner, Screen **screen, Error *error);
void screen_close(Screen *screen);
DEFINE_AUTO(Screen, screen_close);

/* Does nothing while the program is in the background. */
void screen_draw(Screen *screen);
