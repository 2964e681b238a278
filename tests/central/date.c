/* For LD_PRELOAD: shifts a program's date by the seconds in the file that DATE_SHIFT_FILE names.
 * The file is read at each call, so a test can step the date of a running program. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static time_t read_shift(void)
{
	const char *path = getenv("DATE_SHIFT_FILE");
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	char text[32] = "";

	if (fd < 0)
		return 0;
	ssize_t length = read(fd, text, sizeof(text) - 1);
	close(fd);
	return length > 0 ? strtol(text, NULL, 10) : 0;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	int r = (int)syscall(SYS_clock_gettime, clock_id, tp);

	if (r == 0 && clock_id == CLOCK_REALTIME)
		tp->tv_sec += read_shift();
	return r;
}

time_t time(time_t *timer)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME, &now);
	if (timer)
		*timer = now.tv_sec;
	return now.tv_sec;
}
