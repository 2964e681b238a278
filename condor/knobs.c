#include "condor/knobs.h"

#include <errno.h>

#include "common/text.h"
#include "condor/tool.h"

/* Starts each answer, since a value may have several lines or none. */
#define SEPARATOR "\x1e"

/* What an argument takes beyond the name in it. */
#define ARGUMENT_OVERHEAD 32

#define KNOB_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

static int fail_to_evaluate(const json_t *knobs, const char *name, Error *error)
{
	return fail(error, -EINVAL, "%s = %s, which HTCondor cannot work out.", name,
		    json_text_at(knobs, name));
}

/* HTCondor 23 exits with a message that quotes the value, but does not name its knob. */
static int name_failed_knob(const json_t *knobs, const char *const *names, size_t count, int code,
			    Error *error)
{
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *quoted =
			string_format(": %s does not", json_text_at(knobs, names[i]));
		if (strstr(error->text, quoted))
			return fail_to_evaluate(knobs, names[i], error);
	}
	return code;
}

static int query_batch(const char *daemon, json_t *knobs, const char *const *names, size_t count,
		       bool evaluate, Error *error)
{
	const char *fixed[] = { "condor_config_val", "-subsystem", daemon, "-macro" };
	AUTO_FREE const char **argv = NEW(const char *, COUNT_OF(fixed) + count + 1);
	AUTO_FREE char **macros = NEW(char *, count);
	AUTO_FREE char *output = NULL;

	memcpy(argv, fixed, sizeof(fixed));
	for (size_t i = 0; i < count; i++)
		argv[COUNT_OF(fixed) + i] = macros[i] =
			evaluate ? string_format(SEPARATOR "$REAL(%s,%%.17g)", names[i])
				 : string_format(SEPARATOR "$(%s)", names[i]);
	int r = tool_run(argv, &output, error);
	for (size_t i = 0; i < count; i++)
		free(macros[i]);
	if (r < 0)
		return evaluate ? name_failed_knob(knobs, names, count, r, error) : r;

	char *rest = output;
	strsep(&rest, SEPARATOR);
	for (size_t i = 0; i < count; i++) {
		if (!rest)
			return fail(error, -EPROTO, "condor_config_val gave no answer for %s",
				    names[i]);

		const char *text = text_strip(strsep(&rest, SEPARATOR));
		char *end;
		double number = strtod(text, &end);

		/* HTCondor 25 succeeds, and prints the macro as it was. */
		if (evaluate && (end == text || *end))
			return fail_to_evaluate(knobs, names[i], error);
		json_object_set_new(knobs, names[i],
				    evaluate ? json_real(number) : json_string_nocheck(text));
	}
	return 0;
}

/* A batch is as large as a command line allows, since each call reads the whole configuration. */
static size_t batch_size(const char *const *names, size_t count)
{
	size_t room = (size_t)sysconf(_SC_ARG_MAX) * 3 / 4, used = 0, batch = 0;

	while (batch < count && used < room)
		used += strlen(names[batch++]) + ARGUMENT_OVERHEAD;
	return batch;
}

static int query(const char *daemon, json_t *knobs, bool evaluate, Error *error)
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
	for (size_t done = 0, batch; r >= 0 && done < count; done += batch) {
		batch = batch_size(names + done, count - done);
		r = query_batch(daemon, knobs, names + done, batch, evaluate, error);
	}
	return r;
}

int knobs_read(const char *daemon, json_t *knobs, Error *error)
{
	return query(daemon, knobs, false, error);
}

int knobs_evaluate(const char *daemon, json_t *knobs, Error *error)
{
	return query(daemon, knobs, true, error);
}

int knobs_list_changed(json_t **names, Error *error)
{
	AUTO_FREE char *output = NULL;

	int r = tool_run((const char *[]){ "condor_config_val", "-summary", NULL }, &output, error);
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

/* The answer is "NAME = value", and then " # at: FILE, line N". */
KnobOrigin knob_find_origin(const char *daemon, const char *name)
{
	static const char label[] = "\n # at: ";
	KnobOrigin origin = { .place = "an unknown place" };
	AUTO_FREE char *output = NULL;

	int r = tool_run((const char *[]){ "condor_config_val", "-subsystem", daemon, "-verbose",
					   name, NULL },
			 &output, &(Error){ "" });
	char *place = r >= 0 && output ? strstr(output, label) : NULL;

	TEXT_COPY(origin.name, name);
	if (place) {
		place += strlen(label);
		TEXT_COPY(origin.place, strsep(&place, "\n"));
		output[strspn(output, KNOB_CHARACTERS)] = '\0';
		TEXT_COPY(origin.name, output);
	}
	return origin;
}
