#include "display/screen.h"

#include <errno.h>
#include <signal.h>
#include <termios.h>

#include "common/memory.h"
#include "common/text.h"

/* The alternate screen, without a cursor and without wrapping; and back. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"
#define GO_HOME "\033[H"
#define ERASE_LINE "\033[K"

struct Screen {
	ScreenOwner owner;
	sd_event_source *keys;
	struct termios original;
	bool entered;
};

bool screen_is_possible(void)
{
	return isatty(STDIN_FILENO) && terminal_is_capable();
}

static bool in_foreground(void)
{
	pid_t group = tcgetpgrp(STDIN_FILENO);

	return group < 0 || group == getpgrp();
}

static void enter(Screen *screen)
{
	tcgetattr(STDIN_FILENO, &screen->original);

	struct termios keywise = screen->original;
	keywise.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	keywise.c_cc[VMIN] = 1;
	keywise.c_cc[VTIME] = 0;
	tcsetattr(STDIN_FILENO, TCSANOW, &keywise);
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
	AUTO_FREE char *text = NULL;
	size_t length;

	/* A terminal that has hung up has no size. */
	if (!in_foreground() || terminal.height == UNBOUNDED)
		return;
	if (!screen->entered)
		enter(screen);

	FILE *stream = allocated(open_memstream(&text, &length));
	screen->owner.draw(screen->owner.context, &terminal, stream);
	fclose(stream);

	char *rest = allocated(text);
	for (size_t row = 0; row < terminal.height; row++)
		printf("%s" ERASE_LINE "%s", row == 0 ? GO_HOME : "\r\n",
		       rest ? strsep(&rest, "\n") : "");
	fflush(stdout);
}

/* Takes one key from the input. A sequence that is not known is passed over whole, as 0. */
static int take_key(const char **input)
{
	/* What follows ESC [ or ESC O, from xterm, the Linux console and rxvt. */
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
		if (strlen(known[i].sequence) == length &&
		    strncmp(sequence, known[i].sequence, length) == 0)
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
		screen->owner.press(screen->owner.context, take_key(&rest));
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

int screen_open(sd_event *loop, const ScreenOwner *owner, Screen **screen, Error *error)
{
	static const int handled[] = { SIGWINCH, SIGTSTP, SIGCONT, SIGQUIT };
	static char buffer[1 << 16];
	Screen *opened = *screen = NEW(Screen, 1);
	sigset_t signals;

	/* A drawing that arrives in one piece does not flicker. */
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	opened->owner = *owner;
	sigemptyset(&signals);

	int r = sd_event_add_io(loop, &opened->keys, STDIN_FILENO, EPOLLIN, on_input, opened);
	if (r >= 0)
		r = sd_event_source_set_enabled(opened->keys, SD_EVENT_OFF);
	for (size_t i = 0; r >= 0 && i < COUNT_OF(handled); i++) {
		sigaddset(&signals, handled[i]);
		sigprocmask(SIG_BLOCK, &signals, NULL);
		r = sd_event_add_signal(loop, NULL, handled[i], on_signal, opened);
	}
	return r < 0 ? fail_errno(error, r, "Cannot listen to the terminal") : 0;
}

void screen_close(Screen *screen)
{
	leave(screen);
	sd_event_source_unref(screen->keys);
	free(screen);
}
