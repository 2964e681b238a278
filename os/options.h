/* Parses command lines. One table drives the parsing and --help, and bash completion reads
 * --help. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define EXIT_USAGE 2

/* The values of an option that may be given several times, in their order. */
typedef struct OptionList {
	const char **values;
	size_t count;
} OptionList;

void option_list_clear(OptionList *list);
#define AUTO_OPTION_LIST __attribute__((cleanup(option_list_clear)))

/* An option sets one of `text`, `list` and `flag`. Two different values for `text` are an error. */
typedef struct Option {
	const char *name;
	const char *placeholder; /* NULL for a flag; see units/completion.bash */
	const char *help;
	const char **text;
	OptionList *list;
	bool *flag;
} Option;

typedef struct Usage {
	const char *program;
	const char *operands; /* as shown in the help; NULL for none */
	int operand_count;    /* -1 for a subcommand, whose options are not parsed */
	const char *summary;
	const char *example;   /* lines of up to 78 columns */
	const Option *options; /* ends with a zeroed entry; may be NULL */
	int failure_status;    /* 0 for EXIT_USAGE */
} Usage;

/* Returns the operands, NULL-terminated. Exits after --help, --version or a mistake. */
char **options_parse(const Usage *usage, int argc, char **argv);

/* Prints the examples that end a help text. */
void print_examples(FILE *stream, const char *lines);

/* Reports a mistake on the command line and exits. */
void usage_fail(const Usage *usage, const char *format, ...)
	__attribute__((noreturn, format(printf, 2, 3)));
