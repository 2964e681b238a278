#include "condor/knobs.h"

#include <errno.h>
#include <math.h>

#include "common/text.h"
#include "condor/tool.h"

/* Starts each answer, since a value may have several lines or none. */
#define SEPARATOR "\x1e"

/* What an argument takes beyond the name in it. */
#define ARGUMENT_OVERHEAD 32

#define KNOB_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

void knobs_add(Map *knobs, const char *name)
{
	Knob *knob = MAP_ENSURE(knobs, name, Knob);

	if (!knob->text)
		*knob = (Knob){ string_copy(""), NAN };
}

Map knobs_named(const char *const *names)
{
	Map knobs = { 0 };

	while (*names)
		knobs_add(&knobs, *names++);
	return knobs;
}

void knobs_clear(Map *knobs)
{
	MAP_FOREACH (knobs, Knob, knob)
		free(knob->text);
	map_clear(knobs);
}

const char *knob_text(const Map *knobs, const char *name)
{
	const Knob *knob = map_find(knobs, name);

	return knob ? knob->text : "";
}

double knob_number(const Map *knobs, const char *name, double if_unset)
{
	const Knob *knob = map_find(knobs, name);

	return knob && !isnan(knob->number) ? knob->number : if_unset;
}

bool knob_list_has(const char *list, const char *item)
{
	AUTO_FREE char *copy = string_copy(list);

	for (char *rest = copy, *word; (word = strtok_r(rest, KNOB_LIST_SEPARATORS, &rest));)
		if (strcasecmp(word, item) == 0)
			return true;
	return false;
}

static int fail_to_evaluate(const Knob *knob, Error *error)
{
	return fail(error, -EINVAL, "%s = %s, which HTCondor cannot work out.", map_key_of(knob),
		    knob->text);
}

/* HTCondor 23 exits with a message that quotes the value, but does not name its knob. */
static int name_failed_knob(Knob *const *knobs, size_t count, int code, Error *error)
{
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *quoted = string_format(": %s does not", knobs[i]->text);
		if (strstr(error->text, quoted))
			return fail_to_evaluate(knobs[i], error);
	}
	return code;
}

static int store_answer(Knob *knob, const char *text, bool evaluate, Error *error)
{
	char *end;

	if (!evaluate) {
		free(knob->text);
		knob->text = string_copy(text);
		return 0;
	}

	/* HTCondor 25 does not fail on a bad value, but prints the macro as it was. */
	double number = strtod(text, &end);
	if (end == text || *end || !isfinite(number))
		return fail_to_evaluate(knob, error);
	knob->number = number;
	return 0;
}

static int query_batch(const char *daemon, Knob *const *knobs, size_t count, bool evaluate,
		       Error *error)
{
	const char *fixed[] = { "condor_config_val", "-subsystem", daemon, "-macro" };
	AUTO_FREE const char **argv = NEW(const char *, COUNT_OF(fixed) + count + 1);
	AUTO_FREE char **macros = NEW(char *, count);
	AUTO_FREE char *output = NULL;

	memcpy(argv, fixed, sizeof(fixed));
	for (size_t i = 0; i < count; i++)
		argv[COUNT_OF(fixed) + i] = macros[i] =
			string_format(evaluate ? SEPARATOR "$REAL(%s,%%.17g)" : SEPARATOR "$(%s)",
				      map_key_of(knobs[i]));
	int r = tool_run(argv, &output, error);
	for (size_t i = 0; i < count; i++)
		free(macros[i]);
	if (r < 0)
		return evaluate ? name_failed_knob(knobs, count, r, error) : r;

	char *rest = output;
	strsep(&rest, SEPARATOR);
	for (size_t i = 0; r >= 0 && i < count; i++) {
		if (!rest)
			return fail(error, -EPROTO, "condor_config_val gave no answer for %s",
				    map_key_of(knobs[i]));
		r = store_answer(knobs[i], text_strip(strsep(&rest, SEPARATOR)), evaluate, error);
	}
	return r;
}

/* A batch is as large as a command line allows, since each call reads the whole configuration. */
static size_t batch_size(Knob *const *knobs, size_t count)
{
	size_t room = (size_t)sysconf(_SC_ARG_MAX) * 3 / 4, used = 0, batch = 0;

	while (batch < count && used < room)
		used += strlen(map_key_of(knobs[batch++])) + ARGUMENT_OVERHEAD;
	return batch;
}

static int query(const char *daemon, const Map *knobs, bool evaluate, Error *error)
{
	AUTO_FREE Knob **wanted = NULL;
	size_t count = 0;
	int r = 0;

	MAP_FOREACH (knobs, Knob, knob) {
		const char *name = map_key_of(knob);

		/* A name that no configuration file could hold is not set. */
		if (evaluate ? knob->text[0] != '\0' : name[strspn(name, KNOB_CHARACTERS)] == '\0')
			APPEND(wanted, count, knob);
	}
	for (size_t done = 0, batch; r >= 0 && done < count; done += batch) {
		batch = batch_size(wanted + done, count - done);
		r = query_batch(daemon, wanted + done, batch, evaluate, error);
	}
	return r;
}

int knobs_read(const char *daemon, Map *knobs, Error *error)
{
	return query(daemon, knobs, false, error);
}

int knobs_evaluate(const char *daemon, Map *knobs, Error *error)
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
