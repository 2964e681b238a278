#include "condor/knobs.h"

#include <errno.h>
#include <sys/param.h>

#include "common/text.h"
#include "condor/tool.h"

#define CONFIG_VAL "condor_config_val", "-subsystem", "NEGOTIATOR"

/* Starts each answer, since a value may have several lines or none. */
#define MARK "\x1e"

/* Enough to make few calls, and few enough for any command line. */
#define BATCH_MAX 2000

#define KNOB_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

static int ask_batch(json_t *knobs, const char *const *names, size_t count, bool evaluate,
		     Error *error)
{
	const char *fixed[] = { CONFIG_VAL, "-macro" };
	AUTO_FREE const char **argv = NEW(const char *, COUNT_OF(fixed) + count + 1);
	AUTO_FREE char **macros = NEW(char *, count);
	AUTO_FREE char *output = NULL;

	memcpy(argv, fixed, sizeof(fixed));
	for (size_t i = 0; i < count; i++)
		argv[COUNT_OF(fixed) + i] = macros[i] =
			evaluate ? string_format(MARK "$REAL(%s,%%.17g)", names[i])
				 : string_format(MARK "$(%s)", names[i]);
	int r = tool_run(argv, &output, error);
	for (size_t i = 0; i < count; i++)
		free(macros[i]);
	if (r < 0)
		return r;

	char *rest = output;
	strsep(&rest, MARK);
	for (size_t i = 0; i < count; i++) {
		if (!rest)
			return fail(error, -EPROTO, "condor_config_val gave no answer for %s",
				    names[i]);

		const char *text = text_strip(strsep(&rest, MARK));
		json_object_set_new(knobs, names[i],
				    evaluate ? json_real(strtod(text, NULL))
					     : json_string_nocheck(text));
	}
	return 0;
}

static int ask(json_t *knobs, bool evaluate, Error *error)
{
	AUTO_FREE const char **names = NULL;
	const json_t *value;
	const char *name;
	size_t count = 0;
	int r = 0;

	json_object_foreach (knobs, name, value) {
		/* A name that no configuration file could hold is not set. */
		bool worth_asking = evaluate ? json_string_length(value) > 0
					     : name[strspn(name, KNOB_CHARACTERS)] == '\0';
		if (worth_asking)
			APPEND(names, count, name);
		else
			json_object_set_new(knobs, name, evaluate ? json_null() : json_string(""));
	}
	for (size_t done = 0; r >= 0 && done < count; done += BATCH_MAX)
		r = ask_batch(knobs, names + done, MIN(count - done, BATCH_MAX), evaluate, error);
	return r;
}

int knobs_read(json_t *knobs, Error *error)
{
	return ask(knobs, false, error);
}

int knobs_evaluate(json_t *knobs, Error *error)
{
	return ask(knobs, true, error);
}

int knobs_list_changed(json_t **names, Error *error)
{
	AUTO_FREE char *output = NULL;

	int r = tool_run((const char *[]){ CONFIG_VAL, "-summary", NULL }, &output, error);
	if (r < 0)
		return r;

	*names = allocated(json_array());
	for (char *rest = output, *line; (line = strsep(&rest, "\n"));) {
		size_t length = strspn(line, KNOB_CHARACTERS);
		if (length > 0)
			json_array_append_new(*names, json_stringn(line, length));
	}
	return 0;
}
