#include "condor/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/memory.h"
#include "common/text.h"

static char **tool_environment(void)
{
	char **kept = NULL;
	size_t count = 0;

	for (char **variable = environ; *variable; variable++)
		if (text_after(*variable, "CONDOR_CONFIG=") ||
		    text_after_any_case(*variable, "_CONDOR_") || text_after(*variable, "PATH=") ||
		    text_after(*variable, "HOME="))
			APPEND(kept, count, *variable);
	APPEND(kept, count, NULL);
	return kept;
}

static int spawn(const char *const *argv, int output, int errors, pid_t *pid)
{
	AUTO_FREE char **environment = tool_environment();
	posix_spawn_file_actions_t actions;
	char *const *arguments;

	/* posix_spawn does not write to the arguments, whatever its type says. */
	memcpy(&arguments, &argv, sizeof(arguments));

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
	int r = -posix_spawnp(pid, argv[0], &actions, NULL, arguments, environment);
	posix_spawn_file_actions_destroy(&actions);
	return r;
}

static char *read_memory_file(int memory_file)
{
	struct stat status = { 0 };

	fstat(memory_file, &status);
	char *text = NEW(char, (size_t)status.st_size + 1);
	if (pread(memory_file, text, (size_t)status.st_size, 0) < 0)
		text[0] = '\0';
	return text;
}

int tool_run(const char *const *argv, char **output, Error *error)
{
	AUTO_CLOSE int out = memfd_create("output", MFD_CLOEXEC);
	AUTO_CLOSE int errors = memfd_create("errors", MFD_CLOEXEC);
	int status = 0;
	pid_t pid = 0;

	int r = out < 0 || errors < 0 ? -errno : spawn(argv, out, errors, &pid);
	if (r >= 0 && waitpid(pid, &status, 0) < 0)
		r = -errno;
	if (r < 0)
		return fail_errno(error, r, "Cannot run %s", argv[0]);

	*output = read_memory_file(out);
	if (status != 0) {
		AUTO_FREE char *message = read_memory_file(errors);
		for (char *newline = message; (newline = strchr(newline, '\n'));)
			*newline = ' ';
		return fail(error, -EPROTO, "%s failed: %s", argv[0], text_strip(message));
	}
	return 0;
}
