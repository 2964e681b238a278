#include "os/options.h"

#include <getopt.h>

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"

#define HELP_WIDTH 80
#define HELP_MARGIN 28

enum {
	OPTION_HELP = 'h',
	OPTION_VERSION = 256,
	OPTION_FIRST,
};

void usage_fail(const Usage *usage, const char *format, ...)
{
	va_list arguments;
	Error line;

	va_start(arguments, format);
	error_vformat(&line, format, arguments);
	va_end(arguments);
	fprintf(stderr, "%s: %s\nSee: %s --help\n", usage->program, line.text, usage->program);
	exit(usage->failure_status ? usage->failure_status : EXIT_USAGE);
}

/* The cursor must be at column `margin`. Each further line starts there too. */
static void print_wrapped(const char *text, int margin)
{
	size_t room = (size_t)(HELP_WIDTH - margin);
	const char *space;

	while (strlen(text) > room && (space = memrchr(text, ' ', room + 1))) {
		printf("%.*s\n%*s", (int)(space - text), text, margin, "");
		text = space + 1;
	}
	puts(text);
}

static void print_option(const Option *option)
{
	AUTO_FREE char *synopsis = string_format("  --%s %s", option->name,
						 option->placeholder ? option->placeholder : "");

	printf("%-*s  ", HELP_MARGIN - 2, synopsis);
	print_wrapped(option->help, HELP_MARGIN);
}

void print_examples(FILE *stream, const char *lines)
{
	fprintf(stream, "\nExample%s:\n  ", strchr(lines, '\n') ? "s" : "");
	for (const char *c = lines; *c; c++)
		fprintf(stream, *c == '\n' ? "%c  " : "%c", *c);
	fputc('\n', stream);
}

static void print_help(const Usage *usage)
{
	printf("Usage: %s%s%s%s\n\n", usage->program, usage->options ? " [OPTION...]" : "",
	       usage->operands ? " " : "", usage->operands ? usage->operands : "");
	print_wrapped(usage->summary, 0);

	putchar('\n');
	for (const Option *option = usage->options; option && option->name; option++)
		print_option(option);
	print_option(&(Option){ "help", .help = "print this" });
	print_option(&(Option){ "version", .help = "print the release" });

	if (usage->example)
		print_examples(stdout, usage->example);
}

static struct option *getopt_table(const Option *options)
{
	struct option *table = NULL;
	size_t count = 0;

	APPEND(table, count, ((struct option){ "help", no_argument, NULL, OPTION_HELP }));
	APPEND(table, count, ((struct option){ "version", no_argument, NULL, OPTION_VERSION }));
	for (int i = 0; options && options[i].name; i++)
		APPEND(table, count,
		       ((struct option){ options[i].name,
					 options[i].flag ? no_argument : required_argument, NULL,
					 OPTION_FIRST + i }));
	APPEND(table, count, (struct option){ 0 });
	return table;
}

__attribute__((noreturn)) static void fail_unknown(const Usage *usage, const char *typed)
{
	Suggestion suggestion = { .typed = typed + strspn(typed, "-") };

	for (const Option *option = usage->options; option && option->name; option++)
		suggestion_offer(&suggestion, option->name);
	if (suggestion.best)
		usage_fail(usage, "unknown option %s. Did you mean --%s?", typed, suggestion.best);
	usage_fail(usage, "unknown option %s", typed);
}

void option_list_clear(OptionList *list)
{
	free(list->values);
}

/* `given` is the option's last value. The variable cannot tell, as it may hold a default. */
static void store_value(const Usage *usage, const Option *option, const char **given,
			const char *value)
{
	if (option->list) {
		APPEND(option->list->values, option->list->count, value);
		return;
	}
	if (*given && !text_equal(*given, value))
		usage_fail(usage,
			   "--%s is given twice, as \"%.200s\" and as \"%.200s\". Give it once.",
			   option->name, *given, value);
	*option->text = *given = value;
}

static size_t count_options(const Option *options)
{
	size_t count = 0;

	while (options && options[count].name)
		count++;
	return count;
}

char **options_parse(const Usage *usage, int argc, char **argv)
{
	AUTO_FREE struct option *table = getopt_table(usage->options);
	AUTO_FREE const char **given = NEW(const char *, count_options(usage->options));
	bool takes_command = usage->operand_count < 0;
	int found;

	while ((found = getopt_long(argc, argv, takes_command ? "+:h" : ":h", table, NULL)) >= 0) {
		if (found == ':')
			usage_fail(usage, "%s needs a value", argv[optind - 1]);
		if (found == '?')
			fail_unknown(usage, optopt > 0 && optopt < OPTION_VERSION
						    ? (char[]){ '-', (char)optopt, '\0' }
						    : argv[optind - 1]);
		if (found == OPTION_HELP)
			print_help(usage);
		if (found == OPTION_VERSION)
			puts("cgquota " VERSION);
		if (found < OPTION_FIRST)
			exit(EXIT_SUCCESS);

		const Option *option = &usage->options[found - OPTION_FIRST];
		if (option->flag)
			*option->flag = true;
		else
			store_value(usage, option, &given[found - OPTION_FIRST], optarg);
	}

	if (argc - optind < (takes_command ? 1 : usage->operand_count))
		usage_fail(usage, "expected %s", usage->operands);
	if (!takes_command && argc - optind > usage->operand_count)
		usage_fail(usage, "unexpected argument \"%s\"",
			   argv[optind + usage->operand_count]);
	return argv + optind;
}
