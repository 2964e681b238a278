#include "display/screen.h"

#include <errno.h>
#include <signal.h>
#include <termios.h>

#include "common/memory.h"
#include "common/text.h"

/* ENTER switches to the alternate screen, hides the cursor and turns off line wrapping. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"
#define GO_HOME "\033[H"
#define ERASE_LINE "\033[K"

struct Screen {
	ScreenHandlers handlers;
	sd_event_source *keys;
	struct termios original;
	bool entered;
};

static bool in_foreground(void)
{
	pid_t group = tcgetpgrp(STDIN_FILENO);

	return group < 0 || group == getpgrp();
}

static void enter(Screen *screen)
{
	tcgetattr(STDIN_FILENO, &screen->original);

	struct termios unbuffered = screen->original;
	unbuffered.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	unbuffered.c_cc[VMIN] = 1;
	unbuffered.c_cc[VTIME] = 0;
	tcsetattr(STDIN_FILENO, TCSANOW, &unbuffered);
	fputs(ENTER, stdout);
	sd_event_source_set_enabled(screen->keys, SD_EVENT_ON);
	screen->entered = true;
}

static void leave(Screen *screen)
{
	if (!screen->entered)
		return;

	fputs(LEAVE, stdout);
	fflush(stdout);
	tcsetattr(STDIN_FILENO, TCSANOW, &screen->original);
	sd_event_source_set_enabled(screen->keys, SD_EVENT_OFF);
	screen->entered = false;
}

void screen_draw(Screen *screen)
{
	Terminal terminal = terminal_describe();
	TextStream stream;

	/* A terminal that has hung up has no size. */
	if (!in_foreground() || terminal.height == UNBOUNDED)
		return;
	if (!screen->entered)
		enter(screen);

	screen->handlers.draw(screen->handlers.context, &terminal, text_stream_open(&stream));
	AUTO_FREE char *text = text_stream_close(&stream);

	char *rest = text;
	for (size_t row = 0; row < terminal.height; row++)
		printf("%s" ERASE_LINE "%s", row == 0 ? GO_HOME : "\r\n",
		       rest ? strsep(&rest, "\n") : "");
	fflush(stdout);
}

/* Returns the next key and moves past it. An unknown escape sequence is returned as 0. */
static int read_key(const char **input)
{
	/* xterm, the Linux console and rxvt send these after ESC [ or ESC O. */
	static const struct {
		const char *sequence;
		int key;
	} known[] = {
		{ "A", PRESSED_UP },         { "B", PRESSED_DOWN }, { "5~", PRESSED_PAGE_UP },
		{ "6~", PRESSED_PAGE_DOWN }, { "H", PRESSED_HOME }, { "1~", PRESSED_HOME },
		{ "7~", PRESSED_HOME },      { "F", PRESSED_END },  { "4~", PRESSED_END },
		{ "8~", PRESSED_END },
	};
	const char *start = (*input)++;

	if (start[0] != '\033' || (start[1] != '[' && start[1] != 'O'))
		return (unsigned char)start[0];

	const char *sequence = start + 2;
	size_t length = strspn(sequence, "0123456789;");
	length += sequence[length] != '\0';
	*input = sequence + length;
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (text_after(sequence, known[i].sequence))
			return known[i].key;
	return 0;
}

static int on_input(sd_event_source *source, int fd, uint32_t events, void *context)
{
	Screen *screen = context;
	char input[BUFSIZ] = "";

	ssize_t length = read(fd, input, sizeof(input) - 1);
	if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR))
		return sd_event_exit(sd_event_source_get_event(source), 0);

	for (const char *rest = input; *rest;)
		screen->handlers.press(screen->handlers.context, read_key(&rest));
	screen_draw(screen);
	return 0;
}

/* Stops the program as if the signal had never been caught, and returns when it is continued. */
static void suspend(void)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	raise(SIGTSTP);
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *signal, void *screen)
{
	if (signal->ssi_signo == SIGQUIT)
		return sd_event_exit(sd_event_source_get_event(source), 0);
	if (signal->ssi_signo == SIGTSTP) {
		leave(screen);
		suspend();
	}
	screen_draw(screen);
	return 0;
}

int screen_open(sd_event *loop, const ScreenHandlers *handlers, Screen **screen, Error *error)
{
	static const int handled[] = { SIGWINCH, SIGTSTP, SIGCONT, SIGQUIT };
	static char buffer[1 << 16];
	Screen *created = *screen = NEW(Screen, 1);
	sigset_t signals;

	/* The screen does not flicker if the terminal gets it in one write. */
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	created->handlers = *handlers;
	sigemptyset(&signals);

	int r = sd_event_add_io(loop, &created->keys, STDIN_FILENO, EPOLLIN, on_input, created);
	if (r >= 0)
		r = sd_event_source_set_enabled(created->keys, SD_EVENT_OFF);
	for (size_t i = 0; r >= 0 && i < COUNT_OF(handled); i++) {
		sigaddset(&signals, handled[i]);
		sigprocmask(SIG_BLOCK, &signals, NULL);
		r = sd_event_add_signal(loop, NULL, handled[i], on_signal, created);
	}
	return r < 0 ? fail_errno(error, r, "Cannot watch the terminal for keys") : 0;
}

void screen_close(Screen *screen)
{
	leave(screen);
	sd_event_source_unref(screen->keys);
	free(screen);
}
